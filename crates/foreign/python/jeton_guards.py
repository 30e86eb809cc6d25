"""Names what keeps a handler from being a pure function. It catches mistakes, not malice."""

from __future__ import annotations

import builtins
import datetime
import io
import os
import resource
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, Flag
from importlib import import_module
from types import (
    CellType,
    FrameType,
    FunctionType,
    MemberDescriptorType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NoReturn

from jeton import Node

RANDOM = "uses randomness, which a check cannot follow; call ctx.choose(k)"
CLOCK = "uses the clock, which a check cannot follow; call ctx.set_timer(name, delays)"
OUTSIDE = "reaches outside the node; all that it learns must come in a message"
CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")
CONSTANT = (int, float, str, bytes, range, type(None), Enum, type, ModuleType, FunctionType)
CONTAINERS = (dict, list, set, deque, bytearray)
TICKS = 4
MOST_MEMORY = 4 << 30


class Abandoned(BaseException):
    """Unwinds a handler whose step will not count. `except Exception` lets it through."""


class Guard:
    """Watches the user's code while `is_on`, and keeps its first offence."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.is_on = False
        self.is_loading = True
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
        builtins.open = io.open = self.forbid(open, OUTSIDE, may_load=True)
        # A list that grows without end must not take the machine's memory from other submissions.
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if sys.platform == "linux" and not 0 <= soft <= MOST_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, hard))
        # Real time ticks more slowly, so that a busy machine makes no handler look endless.
        for alarm, timer, period in (
            (signal.SIGPROF, signal.ITIMER_PROF, self.seconds / TICKS),
            (signal.SIGALRM, signal.ITIMER_REAL, self.seconds * 0.75),
        ):
            signal.signal(alarm, self.tick)
            signal.setitimer(timer, period, period)

    def forbid(self, function: Callable[..., Any], offence: str, may_load: bool = False) -> Any:
        def guarded(*args: Any, **named: Any) -> Any:
            if self.is_on and not (may_load and self.is_loading) and not is_excused():
                self.abandon(offence)
            return function(*args, **named)

        return guarded

    def tick(self, alarm: int, _: object) -> None:
        if not self.is_on:
            return
        ticks = self.ticks[alarm] = self.ticks.get(alarm, 0) + 1
        if ticks > 6 * TICKS:
            # The loop swallows every exception, and Jeton would have ended it if it were there.
            os._exit(1)
        if ticks > TICKS:
            self.abandon(f"is still running after {self.seconds:g} s, as in an endless loop")


def is_excused() -> bool:
    """Whether the caller is a library that is being imported, or one that only stamps a log."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals.get("__name__", "").startswith(("importlib.", "logging", "linecache")):
            return True
        frame = frame.f_back
    return False


def is_holder(value: object) -> bool:
    """Whether a library's object only holds values. Others, such as loggers, change themselves."""
    return isinstance(value, SimpleNamespace) or type(value).__module__ == "queue"


class Slots:
    """The slots of an object, whose text changes when one of them is set."""

    def __init__(self, owner: object) -> None:
        members = (member for cls in type(owner).__mro__ for member in vars(cls).values())
        self.names = [m.__name__ for m in members if isinstance(m, MemberDescriptorType)]
        self.owner = owner

    def values(self) -> list[object]:
        return [getattr(self.owner, name, None) for name in self.names]

    def __repr__(self) -> str:
        return repr(self.values())


class Shared:
    """The globals, class attributes, default arguments and closures of the user's modules."""

    def __init__(self, modules: list[ModuleType]) -> None:
        self.modules = {module.__name__ for module in modules}
        self.classes: list[type] = []
        self.labels: dict[int, str] = {}
        """What each mutable object is called, by its address."""
        self.prefixes: dict[int, str] = {}
        """The same for each namespace."""
        # A step is followed by one comparison of each pair of lists.
        self.flat: list[Any] = []
        self.copies: list[Any] = []
        self.deep: list[object] = []
        self.texts: list[str] = []
        self.visited: set[int] = set()
        for module in modules:
            self.watch_space("the global ", vars(module))
        self.watch_space("the class attribute Node.", vars(Node))

    def watch_space(self, prefix: str, space: Mapping[str, Any]) -> None:
        self.prefixes[id(space)] = prefix
        self.flat.append(space)
        self.copies.append(dict(space))
        for name, value in list(space.items()):
            if not name.startswith("__") or isinstance(value, FunctionType):
                self.watch(prefix + name, getattr(value, "__func__", value))

    def watch(self, label: str, value: Any) -> None:
        if id(value) in self.visited:
            return
        self.visited.add(id(value))
        if isinstance(value, type) and value.__module__ in self.modules:
            self.classes.append(value)
            if not issubclass(value, (Enum, tuple)):
                self.watch_space(f"the class attribute {value.__name__}.", vars(value))
            # A flag's members cache things on themselves.
            elif issubclass(value, Enum) and not issubclass(value, Flag):
                for member in value:
                    self.watch_space(f"the attribute {value.__name__}.{member.name}.", vars(member))
        elif isinstance(value, FunctionType) and self.is_written_here(value):
            self.watch_space(f"the attribute {value.__name__}.", vars(value))
            for cell in value.__closure__ or ():
                self.watch_cell(f"a variable that {value.__name__} closes over", cell)
            for default in (*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()):
                self.watch(f"a default argument of {value.__name__}", default)
        elif isinstance(value, (tuple, frozenset)):
            for item in value:
                self.watch(label, item)
        elif isinstance(value, CONSTANT):
            return
        elif not callable(value) or type(value).__module__ in self.modules:
            self.watch_object(label, value)

    def is_written_here(self, function: FunctionType) -> bool:
        is_generated = function.__code__.co_filename.startswith("<")
        return function.__globals__.get("__name__") in self.modules and not is_generated

    def watch_cell(self, label: str, cell: CellType) -> None:
        # A method that calls super() closes over its class.
        if " empty>" not in repr(cell) and not isinstance(cell.cell_contents, (type, FunctionType)):
            self.watch_object(label, cell)
            self.watch(label, cell.cell_contents)

    def watch_object(self, label: str, value: Any) -> None:
        self.labels[id(value)] = label
        if isinstance(value, CONTAINERS):
            self.flat.append(value)
            self.copies.append(value.copy())
            inside = [*value.keys(), *value.values()] if isinstance(value, dict) else list(value)
        elif type(value).__module__ in self.modules or is_holder(value):
            slots = Slots(value)
            inside = [getattr(value, "__dict__", None), *slots.values()]
            if slots.names:
                self.watch_object(label, slots)
        else:
            self.deep.append(value)
            self.texts.append(repr(value))
            inside = []
        for item in inside:
            self.watch(label, item)

    def may_have_changed(self) -> bool:
        if self.deep and list(map(repr, self.deep)) != self.texts:
            return True
        return self.flat != self.copies

    def changes(self) -> Iterator[str]:
        for now, before in zip(self.flat, self.copies, strict=True):
            if now == before:
                continue
            if (prefix := self.prefixes.get(id(now))) is None:
                yield self.labels[id(now)]
                continue
            # Python itself caches things under such names.
            names = (name for name in {**before, **now} if not name.startswith("__"))
            yield from (prefix + n for n in names if now.get(n, ...) is not before.get(n, ...))
        for value, text in zip(self.deep, self.texts, strict=True):
            if repr(value) != text:
                yield self.labels[id(value)]
