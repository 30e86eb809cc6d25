"""Keeps the clock, chance and the world outside the process from a handler, and limits its time.

A second process would see the same files, so Jeton's audit cannot find state that is kept there.
These guards catch mistakes, and are no sandbox.
"""

from __future__ import annotations

import builtins
import datetime
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from types import FrameType
from typing import Any, NoReturn

from jeton_sources import Sources, is_installed

RANDOM = "uses randomness, which a check cannot follow; call ctx.choose(k)"
CLOCK = "uses the clock, which a check cannot follow; call ctx.set_timer(name, delays)"
OUTSIDE = "reaches outside the node; all that it learns must come in a message"
CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")
OUTSIDE_EVENTS = (
    *("open", "os.", "fcntl.", "mmap.", "msvcrt.", "winreg.", "sqlite3.connect"),
    *("socket.", "subprocess.", "_posixsubprocess.", "_winapi.", "ctypes.dl", "_thread.start"),
)
"""How the names begin of the audit events (PEP 578) that reach outside the interpreter."""
PATHS = (str, bytes, os.PathLike)
TICKS = 4
MOST_MEMORY = 4 << 30


class Abandoned(BaseException):
    """Unwinds a handler whose step will not count. `except Exception` lets it through."""


class Guard:
    """Watches the user's code while `is_on`, and keeps its first offence."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.is_on = False
        self.sources: Sources | None = None
        """None while the user's file is loading."""
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.ticks: dict[int, int] = {}
        """How often each timer has run out during this step."""
        self.offence: tuple[str, Abandoned | None] | None = None

    def abandon(self, offence: str) -> NoReturn:
        unwinding = Abandoned()
        self.offence = self.offence or (offence, unwinding)
        raise unwinding

    def install(self) -> None:
        """Wraps the sources of impurity, before the user's file can take its own names for them."""
        for name in (*CLOCKS, *(name + "_ns" for name in CLOCKS), "sleep", "localtime", "gmtime"):
            if hasattr(time, name):
                setattr(time, name, self.forbid(getattr(time, name), CLOCK))
        for cls, names in ((datetime.datetime, ("now", "utcnow")), (datetime.date, ("today",))):
            methods = {name: staticmethod(self.forbid(getattr(cls, name), CLOCK)) for name in names}
            setattr(datetime, cls.__name__, type(cls.__name__, (cls,), methods))
        # Every generator of `random` derives from this class; `secrets` and `uuid` use urandom.
        core: Any = import_module("_random")
        draws = {n: self.forbid(getattr(core.Random, n), RANDOM) for n in ("random", "getrandbits")}
        core.Random = type("Random", (core.Random,), draws)
        sys.modules.pop("random", None)
        os.urandom = self.forbid(os.urandom, RANDOM)
        builtins.input = self.forbid(input, OUTSIDE)
        sys.addaudithook(self.hear)
        # A list that grows without end must not take the machine's memory from other submissions.
        if sys.platform == "linux":
            import resource

            soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
            if not 0 <= soft <= MOST_MEMORY:
                resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, hard))

    def start_timers(self) -> None:
        # Real time ticks more slowly, so that a busy machine makes no handler look endless.
        real_period = self.seconds * 0.75
        if sys.platform != "win32" and hasattr(signal, "setitimer"):
            for alarm, timer, period in (
                (signal.SIGPROF, signal.ITIMER_PROF, self.seconds / TICKS),
                (signal.SIGALRM, signal.ITIMER_REAL, real_period),
            ):
                signal.signal(alarm, self.tick)
                signal.setitimer(timer, period, period)
            return
        from _thread import interrupt_main
        from threading import Event, Thread

        def keep_time() -> None:
            while not Event().wait(real_period):
                interrupt_main(signal.SIGTERM)

        signal.signal(signal.SIGTERM, self.tick)
        Thread(target=keep_time, daemon=True).start()

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_on or not event.startswith(OUTSIDE_EVENTS):
            return
        if (self.sources or event == "socket.connect") and not is_excused():
            self.abandon(OUTSIDE)
        if event in ("open", "sqlite3.connect") and isinstance(arguments[0], PATHS):
            flags = arguments[2] if event == "open" else os.O_RDWR | os.O_CREAT
            if arguments[0] not in ("", ":memory:"):
                self.note_file(os.path.abspath(os.fsdecode(arguments[0])), flags)

    def note_file(self, path: str, flags: int) -> None:
        """A module that is loading may read data or open a log, but not keep state in a file."""
        if path.endswith(".pyc") and "__pycache__" in path:
            folder, name = os.path.split(path)
            path = os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
        if flags & (os.O_WRONLY | os.O_RDWR):
            self.written.add(path)
        if not flags & os.O_WRONLY:
            self.read.add(path)
        if is_installed(path) or not (flags & os.O_CREAT or os.path.isfile(path)) or is_library():
            return
        if path in self.read and path in self.written:
            self.abandon(f"both reads and writes {path}, which all nodes would share")
        if self.sources and path in self.read:
            self.is_on = False
            is_known = path in self.sources.files()
            self.is_on = True
            if not is_known:
                self.abandon(f"loads {path} while it runs; import that at the top of the file")

    def forbid(self, function: Callable[..., Any], offence: str) -> Any:
        def guarded(*args: Any, **named: Any) -> Any:
            if self.is_on and not is_excused():
                self.abandon(offence)
            return function(*args, **named)

        return guarded

    def tick(self, alarm: int, _: object) -> None:
        if not self.is_on:
            return
        ticks = self.ticks[alarm] = self.ticks.get(alarm, 0) + 1
        if ticks > 6 * TICKS:
            # The loop catches every exception. Jeton would have ended it by now, so Jeton is gone.
            os._exit(1)
        if ticks > TICKS:
            self.abandon(f"is still running after {self.seconds:g} s, as in an endless loop")


def callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back


def is_excused() -> bool:
    """Whether the caller is a module that is being imported, or one that only writes a log."""
    excused = ("importlib._bootstrap", "logging", "linecache")
    return any(frame.f_globals.get("__name__", "").startswith(excused) for frame in callers())


def is_library() -> bool:
    """Whether the module that is loading is an installed one, which may keep caches on disk."""
    loading = (f.f_code.co_filename for f in callers() if f.f_code.co_name == "<module>")
    return is_installed(next(loading, ""))
