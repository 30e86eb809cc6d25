"""Speaks Jeton's JSON-lines protocol on behalf of one Python class."""

from __future__ import annotations

import io
import json
import linecache
import os
import sys
from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from jeton import Context, Node
from jeton_guards import Abandoned, Guard, Shared
from jeton_values import Incomparable, Values

Reply = dict[str, Any]

PROTOCOL = 1
VARARGS = 4
DECLARATIONS = ("problem", "topology", "initiators", "ending", "knows", "fifo", "finite", "params")
HANDLERS = {"__init__": [], "start": [], "receive": ["port", "message"], "timer": ["name"]}
REQUESTS: dict[str, dict[str, list[str]]] = {
    "mutual-exclusion": {"acquire": [], "release": []},
    "flow-control": {"produce": ["item"], "consume": []},
    "rendezvous": {"meet": ["partners", "item"]},
    "order": {"send": ["to", "item"]},
    "replication": {"update": ["update"]},
}


class Unusable(Exception):
    """Says why a file is no algorithm."""


class Printed(io.TextIOBase):
    """Keeps what a step prints, which Jeton shows under the node's id."""

    MOST = 1 << 16

    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> int:
        if len(self.text) < self.MOST:
            self.text += text[: self.MOST]
        return len(text)


class Server:
    """Answers each question from the state that it carries: nothing lasts between two steps."""

    def __init__(self, path: str, guard: Guard) -> None:
        self.path, self.guard, self.printed = path, guard, Printed()
        self.folder = os.path.dirname(os.path.abspath(path))
        self.contexts: dict[int, Context] = {}
        self.effects: list[object] = []
        self.choices: list[int] = []
        self.wanted = 0
        sys.stdout = self.printed

    def load(self, source: str) -> Reply:
        module = sys.modules["algorithm"] = ModuleType("algorithm")
        module.__file__ = self.path
        linecache.cache[self.path] = (len(source), None, source.splitlines(True), self.path)
        sys.path.append(self.folder)
        exec(compile(source, self.path, "exec", dont_inherit=True), vars(module))
        self.guard.is_on = False
        beside = [other for other in list(sys.modules.values()) if self.lies_beside(other)]
        self.shared = Shared([module, *(other for other in beside if other is not module)])
        self.values = Values(self.shared.classes, self.shared.labels)
        self.guard.is_loading = False
        self.cls = find_class(module)
        check_handlers(self.cls)
        return {"jeton": PROTOCOL, **declarations(self.cls)}

    def lies_beside(self, module: object) -> bool:
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        top = getattr(module, "__name__", "").partition(".")[0]
        stem = os.path.join(self.folder, top)
        return file == stem + ".py" or file.startswith(stem + os.sep)

    def step(self, question: Mapping[str, Any]) -> Reply:
        cls, values = self.cls, self.values
        if "place" in question:
            context = Context(question["place"], self.act, self.choose, self.encode_message)
            self.contexts[question["node"]] = context
        ctx, event = self.contexts[question["node"]], question["event"]
        self.effects, self.choices = [], question.get("choices", [])
        node = values.restore(cls, question.get("state", {}))
        # Handlers are taken from the class, so that an attribute may have a handler's name.
        if event == "receive":
            result = cls.receive(node, question["port"], values.decode(question["message"]), ctx)
        elif event == "start":
            result = cls.start(node, ctx)
        elif event == "new":
            result = cls.__init__(node, ctx)
        elif event == "timer":
            result = cls.timer(node, question["timer"], ctx)
        else:
            name, arguments = call_of(question["request"])
            result = getattr(cls, name)(node, *arguments, ctx)
        if hasattr(result, "throw"):
            result.close()
            raise Incomparable("it is async or yields, but a handler runs to its end at once")
        return {"state": values.encode_state(node), "effects": self.effects}

    def act(self, effect: object) -> None:
        self.effects.append(effect)

    def choose(self, count: int) -> int:
        if self.choices:
            return self.choices.pop(0)
        self.wanted = self.wanted or count
        raise Abandoned

    def encode_message(self, message: object) -> object:
        try:
            return self.values.encode(message)
        except Incomparable as cause:
            self.guard.abandon(f"sends a message that holds {cause}")

    def attempt(self, work: Callable[[Any], Reply], argument: object) -> Reply:
        """The reply of `work`, unless the user's code did something that overrules it."""
        guard = self.guard
        guard.ticks, guard.offence, self.wanted = {}, None, 0
        try:
            try:
                guard.is_on = True
                reply = work(argument)
            finally:
                guard.is_on = False
        except (Incomparable, Unusable) as cause:
            reply = {"refused": str(cause)}
        except Abandoned:
            reply = {}
        except BaseException as error:
            reply = {"failed": explain(error)}
        if guard.offence:
            offence, unwinding = guard.offence
            reply = {"refused": f"it {offence}{trace(unwinding)}"}
        elif not guard.is_loading and (changed := next(self.shared.changes(), None)):
            advice = "a node's own state is an attribute of self, made in __init__"
            reply = {"refused": f"it changes {changed}, which all nodes share; {advice}"}
        elif self.wanted:
            reply = {"choose": self.wanted}
        if self.printed.text:
            reply["printed"], self.printed.text = self.printed.text, ""
        return reply


def call_of(request: Any) -> tuple[str, list[object]]:
    if isinstance(request, str):
        return request.lower(), []
    ((name, content),) = request.items()
    return name.lower(), list(content.values()) if isinstance(content, dict) else [content]


def find_class(module: ModuleType) -> Any:
    defined = {value for value in vars(module).values() if isinstance(value, type)}
    nodes = {cls for cls in defined if issubclass(cls, Node) and cls.__module__ == module.__name__}
    leaves = [cls for cls in nodes if not any(cls in other.__mro__[1:] for other in nodes)]
    if len(leaves) != 1:
        found = " and ".join(sorted(cls.__name__ for cls in leaves)) or "none"
        raise Unusable(f"it must define one class that derives from jeton.Node, and has {found}")
    return leaves[0]


def check_handlers(cls: Any) -> None:
    requests = REQUESTS.get(str(getattr(cls, "problem", "")), {})
    for name, arguments in {**HANDLERS, **requests}.items():
        wanted = f"def {name}({', '.join(['self', *arguments, 'ctx'])})"
        handler = getattr(cls, name, None)
        is_needed = name == "receive" or name in requests
        if is_needed and handler in (None, Node.receive):
            raise Unusable(f"{cls.__name__} lacks the handler {wanted}")
        if not takes(handler, len(arguments) + 2):
            raise Unusable(f"{cls.__name__}.{name} must be written {wanted}")


def takes(handler: Any, count: int) -> bool:
    """Reads the code itself, since importing `inspect` would slow every start."""
    if not isinstance(handler, FunctionType):
        return callable(handler)
    most, optional = handler.__code__.co_argcount, len(handler.__defaults__ or ())
    return most - optional <= count and (count <= most or handler.__code__.co_flags & VARARGS > 0)


def declarations(cls: Any) -> Reply:
    declared = {name: getattr(cls, name) for name in DECLARATIONS if hasattr(cls, name)}
    if "problem" not in declared:
        raise Unusable(f'{cls.__name__} must say what it solves, as in problem = "election"')
    if isinstance(knows := declared.get("knows"), (str, set, frozenset)):
        declared["knows"] = [knows] if isinstance(knows, str) else sorted(knows)
    for name, value in declared.items():
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):
            raise Unusable(f"{cls.__name__}.{name} is a declaration, not {value!r}") from None
    return declared


def explain(error: BaseException) -> str:
    import traceback

    *place, summary = traceback.format_exception_only(type(error), error)
    return summary.strip() + trace(error) + ("\n" + "".join(place).rstrip() if place else "")


def trace(error: BaseException | None) -> str:
    """The traceback of `error`, without the frames that are Jeton's."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__ if error else None)
    own = traceback.StackSummary.from_list([f for f in frames if not f.filename.startswith("<")])
    return "\nTraceback (most recent call last):\n" + "".join(own.format()).rstrip() if own else ""


def main(path: str, source: str, seconds: float) -> None:
    # The protocol keeps the real streams, so that nothing the user's code does can disturb it.
    questions, replies = os.dup(0), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    loads = json.JSONDecoder().raw_decode
    guard = Guard(seconds)
    guard.install()
    server = Server(path, guard)
    answers, unfinished = [server.attempt(server.load, source)], b""
    try:
        while True:
            replies.write("".join([dumps(answer) + "\n" for answer in answers]).encode())
            replies.flush()
            if not (received := os.read(questions, 1 << 20)):
                break
            *lines, unfinished = (unfinished + received).split(b"\n")
            answers = [server.attempt(server.step, loads(line.decode())[0]) for line in lines]
    except ConnectionError:
        pass
    # Jeton has gone, and a thread that the user's code started must not outlive it.
    os._exit(0)
