"""Speaks Jeton's JSON-lines protocol on behalf of one Python file."""

from __future__ import annotations

import gc
import io
import json
import os
import select
import signal
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from operator import is_not
from time import monotonic
from types import ModuleType
from typing import Any, NoReturn

from jeton import Context
from jeton_class import Handlers, Inspection, Unusable, declarations, find_class, names_in
from jeton_guards import Abandoned, Guard, callers
from jeton_lazy import Lazy, may_be_lazy
from jeton_properties import Statements
from jeton_shared import Shared
from jeton_sources import STANDARD_LIBRARY, Sources
from jeton_states import FIRST, LONG, Memo, States, parse
from jeton_values import BEYOND_LIMITS, Incomparable, Reader, Writer, admit, attributes_of, quote
from jeton_world import WorldReader

PROTOCOL = 1
POLL_SECONDS = 0.001
MOST_FAILURES = 3
PAUSE = 32
"""After that many empty polls in a row, polling stops for so many times as long as one took."""
OBJECTS_PER_COLLECTION = 50_000
"""Python's own 700 has it search the parsed states for garbage again and again."""
CAN_FORK = hasattr(os, "fork")
RESET = 75
"""The exit code by which a copy of the process asks to be replaced."""
NO_MESSAGE = object()
NO_STEP = ('"event":"property"', '"event":"requests"')
"""How the questions begin that are for a function beside the class."""

Call = tuple[Callable[..., Any], tuple[Any, ...], object, str]
"""An event: its handler and arguments, and the message and its text if that cannot change."""

blank, set_attribute = object.__new__, object.__setattr__


class Printed(io.TextIOBase):
    """Keeps what a step prints, which Jeton shows under the node's id."""

    MOST = 1 << 16
    MOST_IF_REFUSED = 200

    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> int:
        if len(self.text) < self.MOST:
            self.text += as_unicode(text[: self.MOST])
        return len(text)


class Server:
    """Answers each question from the state that it carries: nothing lasts between two steps.

    States and events recur far more often than whole questions, so each text is parsed once. What
    is kept of it cannot be changed by a handler.
    """

    def __init__(
        self, path: str, guard: Guard, purpose: str, requests: dict[str, Handlers]
    ) -> None:
        self.purpose, self.requests = purpose, requests
        self.path, self.guard, self.printed = path, guard, Printed()
        self.folder = os.path.dirname(os.path.abspath(path))
        self.shared, self.reader = Shared([]), Reader()
        self.contexts: dict[str, Context] = {}
        self.events = Memo(self.read_event)
        self.received, self.received_text = NO_MESSAGE, ""
        self.effects: list[str] = []
        self.choices: list[int] = []
        self.wanted: dict[str, object] | None = None
        """What the step must be told before it can go on."""
        self.is_assumed = True
        sys.stdout = sys.stderr = self.printed

    def load(self, source: str) -> str:
        module = sys.modules["algorithm"] = ModuleType("algorithm")
        module.__file__ = self.path
        sys.path.append(self.folder)
        if "\0" in source:
            raise Unusable("it holds null bytes, as UTF-16 does; Python needs it saved as UTF-8")
        exec(compile(source.encode("latin-1"), self.path, "exec", dont_inherit=True), vars(module))
        self.guard.is_on = False
        sources = self.guard.sources = Sources(self.path, self.guard.read)
        beside = [other for other in list(sys.modules.values()) if self.lies_beside(other)]
        own = [module, *(other for other in beside if other is not module)]
        self.shared = Shared(own)
        self.writer = Writer(self.shared.labels)
        self.states = States(self.reader, self.writer)
        world_reader = WorldReader()
        for cls in self.shared.classes:
            admit(cls, self.reader, self.writer)
            admit(cls, world_reader, Writer({}))
        declared: dict[str, Any] = {"jeton": PROTOCOL, "resets": CAN_FORK}
        if self.purpose == "fingerprint":
            files = sorted(map(as_unicode, sources.files()))
            return json.dumps(declared | {"fingerprint": sources.digest(), "sources": files})
        declared["remembers"] = self.shared.remembers
        algorithm = find_class(module) if self.purpose == "algorithm" else None
        self.statements = Statements(module, algorithm, world_reader, self.want)
        bases = algorithm.__mro__[:-1] if algorithm else ()
        used, outputs = names_in(own, [*self.statements.functions(), *bases])
        declared["outputs"] = [as_unicode(name) for name in outputs]
        self.statements.check_undecorated(module, used)
        if algorithm:
            declared |= self.load_class(algorithm, module, used)
        gc.freeze()
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        return json.dumps(declared | self.statements.declared())

    def load_class(self, cls: Any, module: ModuleType, used: set[str]) -> dict[str, Any]:
        problem = str(getattr(cls, "problem", None) or "")
        requests = self.requests.get(problem, {}) | dict.fromkeys(self.statements.requests)
        inspection = Inspection(cls, used, requests)
        # Jeton says more about an unknown problem than that its handlers are never called.
        if problem in self.requests:
            inspection.check()
        declared = declarations(cls, module, used)
        self.cls, self.attributes = cls, attributes_of(cls)
        self.is_plain = self.attributes is vars and cls.__setattr__ is set_attribute
        # Handlers are taken from the class, so that an attribute may have a handler's name.
        self.handlers = {name: getattr(cls, name, ignore) for name in inspection.handlers}
        self.handlers["new"] = partial(build, cls, declared["durable"])
        return declared

    def lies_beside(self, module: object) -> bool:
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        top = getattr(module, "__name__", "").partition(".")[0]
        stem = os.path.join(self.folder, top)
        return file == stem + ".py" or file.startswith(stem + os.sep)

    def step(self, question: str) -> str:
        who, state, event = question.split("\t")
        if event.startswith(NO_STEP):
            return self.statements.answer(who, state, event)
        ctx = self.contexts.get(who) or self.read_place(who)
        try:
            before = self.states.get(state, ctx)
            call = self.events.get(event) or self.read_event(event)
        except (RecursionError, MemoryError):
            raise Incomparable(f"its state or the message holds {BEYOND_LIMITS}") from None
        handler, arguments, self.received, self.received_text = call
        given, lazy = before.values, self.lazy if state.startswith(LONG) else None
        if lazy:
            node, given = lazy.node(before.shared, before.mutable), lazy.made
        else:
            node = blank(self.cls)
            if before.mutable:
                given = given.copy()
                for name, make in before.mutable.items():
                    given[name] = make()
            if self.is_plain:
                node.__dict__ = given.copy()
            else:
                for name, value in given.items():
                    set_attribute(node, name, value)
        effects = self.effects
        effects.clear()
        result = handler(node, *arguments, ctx)
        if result is not None and hasattr(result, "throw"):
            result.close()
            raise Incomparable("it is async or yields, but a handler runs to its end at once")
        after = before.values | vars(node) if lazy else self.attributes(node)
        # Equality alone would take True for 1.
        is_changed = lazy or before.mutable or any(map(is_not, after.values(), given.values()))
        if is_changed or after != given or not state.startswith(FIRST):
            state = self.states.write(after, given, before, state)
        return f'{{{state}"effects":[{",".join(effects)}]}}'

    @cached_property
    def lazy(self) -> Lazy | None:
        own = [it for name, it in self.handlers.items() if name != "new" and it is not ignore]
        return Lazy(self.cls) if self.is_plain and may_be_lazy(self.cls, own) else None

    def read_place(self, who: str) -> Context:
        told = parse(who[:-1] + "}")[0]
        if told["node"] == 0:
            # Jeton numbers the places afresh.
            self.states.kept.clear()
        context = self.contexts[f'{{"node":{told["node"]},'] = Context(told["place"], self)
        return context

    def read_event(self, text: str) -> Call:
        told, reader = parse("{" + text)[0], self.reader
        name, self.choices, reader.is_frozen = told["event"], told.get("choices", []), True
        arguments: tuple[Any, ...] = ()
        if name == "receive":
            arguments = (told["port"], reader.read(told["message"]))
        elif name == "timer":
            arguments = (told["timer"],)
        elif name in ("suspect", "restore"):
            arguments = (told["port"],)
        elif name == "round":
            arguments = (told["number"], [(port, reader.read(it)) for port, it in told["inbox"]])
            reader.is_frozen = False
        elif name == "request":
            name, data = call_of(told["request"])
            name = name if name in self.handlers else name.lower()
            arguments = tuple(reader.read_all(data))
        handler = self.handlers.get(name, ignore)
        call: Call = (handler, arguments, NO_MESSAGE, "")
        if reader.is_frozen and not self.choices:
            if name == "receive":
                call = (handler, arguments, arguments[1], text.partition('"message":')[2][:-1])
            self.events.keep(text, call)
        return call

    def send(self, port: int, message: object) -> None:
        text = self.received_text if message is self.received else self.copy("sends", message)
        self.effects.append(f'{{"send":[{port},{text}]}}')

    def output(self, name: str, value: object) -> None:
        self.effects.append(f'{{"output":[{quote(name)},{self.copy("outputs", value)}]}}')

    def copy(self, verb: str, value: object) -> str:
        try:
            return self.writer.message(value)
        except Incomparable as cause:
            if sum(1 for _ in callers()) > sys.getrecursionlimit() // 2:
                raise RecursionError("the handler calls itself too deeply") from None
            noun = "a message" if verb == "sends" else "something"
            self.guard.abandon(f"{verb} {noun} that holds {cause}")

    def act(self, effect: object) -> None:
        self.effects.append(json.dumps(effect))

    def fail_assumption(self) -> None:
        self.is_assumed = False

    def choose(self, kind: str, count: int) -> int:
        return self.choices.pop(0) if self.choices else self.want({kind: count})

    def want(self, answer: dict[str, object]) -> NoReturn:
        """Ends the step with `answer`, even if the user's code catches every exception."""
        self.wanted = self.wanted or answer
        raise Abandoned

    def attempt(self, work: Callable[[str], str], text: str) -> str:
        """The answer of `work`, unless the user's code did something that overrules it."""
        guard = self.guard
        try:
            try:
                guard.is_on = True
                answer = work(text)
            finally:
                guard.is_on = False
        except (Incomparable, Unusable) as cause:
            answer = json.dumps({"refused": as_unicode(str(cause))})
        except Abandoned:
            answer = "{}"
        except BaseException as error:
            answer = json.dumps({"failed": as_unicode(explain(error))})
        is_unusual = guard.offence or self.wanted or self.choices or self.printed.text
        if is_unusual or not self.is_assumed or self.shared.may_have_changed():
            return self.amend(answer)
        return answer

    def amend(self, answer: str) -> str:
        printed = self.printed.text
        if self.guard.offence:
            offence, unwinding = self.guard.offence
            answer = json.dumps({"refused": as_unicode(f"it {offence}{trace(unwinding)}")})
            printed = printed[: Printed.MOST_IF_REFUSED]
        elif changed := next(self.shared.changes(), None):
            advice = "a node's own state is an attribute of self, made in __init__"
            answer = json.dumps(
                {"refused": f"it changes {changed}, which all nodes share; {advice}"}
            )
        elif self.wanted:
            answer = json.dumps(self.wanted)
        elif not self.is_assumed:
            answer = answer[:-1] + ',"assumed":false}'
        self.guard.offence, self.wanted, self.choices, self.printed.text = None, None, [], ""
        self.is_assumed = True
        return f'{answer[:-1]},"printed":{json.dumps(printed)}}}' if printed else answer


def ignore(*_: object) -> None:
    """Stands for a handler that the class leaves out."""


def build(cls: Any, durable: list[str], node: Any, ctx: Context) -> object:
    result = cls.__init__(node, ctx)
    # Jeton saves only what is in the state, where a default that the class gives is not.
    for name in durable:
        if hasattr(node, name) and not hasattr(getattr(cls, name, None), "__get__"):
            set_attribute(node, name, getattr(node, name))
    return result


def as_unicode(text: str) -> str:
    """`text` without lone surrogates, which JSON readers refuse."""
    return text.encode(errors="backslashreplace").decode()


def call_of(request: Any) -> tuple[str, list[object]]:
    if isinstance(request, str):
        return request, []
    ((name, content),) = request.items()
    return name, list(content.values()) if isinstance(content, dict) else [content]


def explain(error: BaseException) -> str:
    import traceback

    *place, summary = traceback.format_exception_only(type(error), error)
    return summary.strip() + trace(error) + ("\n" + "".join(place).rstrip() if place else "")


def trace(error: BaseException | None) -> str:
    """The traceback of `error`, without the frames that are Jeton's or the standard library's."""
    import traceback

    others = ("<", STANDARD_LIBRARY)
    frames = traceback.extract_tb(error.__traceback__ if error else None)
    own = traceback.StackSummary.from_list([f for f in frames if not f.filename.startswith(others)])
    return "\nTraceback (most recent call last):\n" + "".join(own.format()).rstrip() if own else ""


def arrivals(source: int) -> Iterator[bytes]:
    """What can be read from `source`. It polls first, since waking takes longer than a step."""
    if sys.platform == "win32" or not hasattr(select, "poll"):
        yield from iter(lambda: os.read(source, 1 << 16), b"")
        return
    poller, polls_from, failures = select.poll(), 0.0, 0
    poller.register(source, select.POLLIN)
    while True:
        if (since := monotonic()) >= polls_from:
            spent = 0.0
            while spent < POLL_SECONDS and not poller.poll(0):
                # Jeton may be waiting for this very core.
                os.sched_yield()
                spent = monotonic() - since
            failures = 0 if spent < POLL_SECONDS else failures + 1
            if failures >= MOST_FAILURES:
                polls_from = since + spent * PAUSE
        if not (received := os.read(source, 1 << 16)):
            return
        yield received


def reset(guard: Guard, successor: int | None) -> int:
    """Returns in a new copy of the process as it was at the first reset, with the pipe to the next.

    An older copy wakes its `successor` and ends. Each copy is made while the one before it works.
    """
    if successor is not None:
        os.write(successor, b".")
        os._exit(RESET)
    assert sys.platform != "win32"
    # While SIGCHLD is ignored, a copy's exit code would be thrown away.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    working, (turn, successor) = 0, os.pipe()
    os.write(successor, b".")
    os.close(successor)
    while True:
        next_turn, successor = os.pipe()
        if not (copy := os.fork()):
            break
        os.close(turn)
        os.close(successor)
        code = os.waitstatus_to_exitcode(os.waitpid(working, 0)[1]) if working else RESET
        if code != RESET:
            os._exit(code if code >= 0 else 128 - code)
        working, turn = copy, next_turn
    if not os.read(turn, 1):
        os._exit(0)
    guard.start_timers()
    return successor


def main(
    path: str, source: str, seconds: float, purpose: str, requests: dict[str, Handlers]
) -> None:
    """Serves the file as an algorithm or as properties, or gives its fingerprint. `requests` has
    the handlers of each problem, and under "" those of a class that names none."""
    # The protocol keeps the real streams, so that nothing the user's code does can disturb it.
    questions, replies = os.dup(0), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    guard = Guard(seconds)
    guard.install()
    guard.start_timers()
    server, successor = Server(path, guard, purpose, requests), None
    attempt, step = server.attempt, server.step
    answers, unfinished = [attempt(server.load, source)], b""

    def flush() -> None:
        if answers:
            replies.write(("\n".join(answers) + "\n").encode())
            replies.flush()
            answers.clear()

    try:
        guard.ticks.clear()
        flush()
        for received in arrivals(questions):
            if received == b"\n" and not unfinished:
                successor = reset(guard, successor)
                answers.append("")
            lines, _, unfinished = (unfinished + received).rpartition(b"\n")
            for line in lines.decode().split("\n") if lines else ():
                answers.append(attempt(step, line))
                if guard.ticks:
                    # Jeton takes a long silence for a hang, so slow steps are not saved up.
                    guard.ticks.clear()
                    flush()
            flush()
    except OSError:
        pass
    finally:
        sys.stderr = sys.__stderr__
    # Jeton has gone, and a thread that the user's code started must not outlive it.
    os._exit(0)
