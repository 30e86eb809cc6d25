"""Finds the algorithm in a file, and reads what it declares."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

from jeton import Node

VARARGS = 4
PREFIXES = ("on", "handle")
"""What other frameworks put before the name of a handler."""
DECLARATIONS: dict[str, Any] = {
    "problem": "election",
    "topology": "ring",
    "initiators": "one",
    "ending": "halts",
    "knows": ["n"],
    "fifo": True,
    "finite": True,
    "params": {"winner": "largest"},
    "durable": ["term"],
    "timing": "rounds",
    "period": 2,
    "detector": "perfect",
    "tolerates_crashes": True,
}
"""An example of each, which gives its type."""
KEYWORDS = {
    *("halts", "falls-silent", "forever", "any", "one", "first", "none", "ring", "complete"),
    *("bounded", "rounds", "perfect", "eventually-perfect"),
}
"""Common values of declarations. An attribute that holds one is likely meant as a declaration."""
HANDLERS = {"__init__": [], "start": [], "receive": ["port", "message"], "timer": ["name"]}
ROUND = {"round": ["number", "inbox"]}
DETECTOR = {"suspect": ["port"], "restore": ["port"]}
OPTIONAL = ("recover", "restore")
EVENTS = {
    *("crash", "crashed", "fail", "failure", "restart", "reboot", "recovery", "recover"),
    *("timeout", "tick", "step", "run", "main", "init", "setup", "wake", "wakeup", "wake_up"),
    *("message", "msg", "recv", "deliver", "handle", "request", "stop", "halt", "start", "receive"),
    *("timer", "round", "suspect", "restore"),
}
"""What someone who guesses might call a handler."""
CLAIMS = ("invariant", "propert", "safety", "liveness", "always", "eventually")
"""What such a person might put in the name of a property."""
DISPATCHERS = {"getattr", "methodcaller", "attrgetter", "__getattribute__", "__dict__", "vars"}
PROPERTY_ADVICE = "write a property beside the class, as a function of world under @always"

Handlers = dict[str, list[str] | None]
"""The arguments of each between `self` and `ctx`; None for a request that may have a value."""


class Unusable(Exception):
    """Says why a file is no algorithm."""


def find_class(module: ModuleType) -> Any:
    """The algorithm in `module`."""
    defined = {value for value in vars(module).values() if isinstance(value, type)}
    nodes = {cls for cls in defined if issubclass(cls, Node) and cls.__module__ == module.__name__}
    leaves = [cls for cls in nodes if not any(cls in other.__mro__[1:] for other in nodes)]
    if len(leaves) != 1:
        found = " and ".join(sorted(cls.__name__ for cls in leaves)) or "none"
        raise Unusable(f"it must define one class that derives from jeton.Node, and has {found}")
    return leaves[0]


class Inspection:
    """Refuses what a class seems to mean and Jeton would ignore."""

    def __init__(self, cls: Any, used: set[str], requests: Handlers) -> None:
        self.cls, self.used = cls, used
        self.in_rounds = getattr(cls, "timing", None) == "rounds"
        self.handlers: Handlers = {"__init__": [], **ROUND} if self.in_rounds else {**HANDLERS}
        if isinstance(getattr(cls, "detector", None), str):
            self.handlers |= DETECTOR
        if "recover" not in used or takes(getattr(cls, "recover", None), 2):
            self.handlers["recover"] = []
        self.handlers |= requests

    def check(self) -> None:
        spaces = [vars(base) for base in self.cls.__mro__ if base not in (Node, object)]
        for index, space in enumerate(spaces):
            # A name may be meant to override a base's, but not one of its own class or a subclass.
            defined = {name for other in spaces[: index + 1] for name in other}
            for name, value in space.items():
                value = getattr(value, "__func__", value)
                is_special = name.endswith("__") and not isinstance(value, FunctionType)
                if name not in self.handlers and name not in DECLARATIONS and not is_special:
                    self.check_spelling(name, value, defined)
                    self.check_purpose(name, value)
        for name, arguments in self.handlers.items():
            self.check_handler(name, arguments)

    def signature(self, name: str) -> str:
        arguments = self.handlers[name]
        listed = ["self", *(["value"] if arguments is None else arguments), "ctx"]
        return f"def {name}({', '.join(listed)})"

    def check_handler(self, name: str, arguments: list[str] | None) -> None:
        cls, handler = self.cls, getattr(self.cls, name, None)
        if handler in (None, Node.receive):
            is_silent = not getattr(cls, "problem", None) and not {"send", "send_all"} & self.used
            if name not in OPTIONAL and not (name == "receive" and is_silent):
                raise Unusable(f"{cls.__name__} lacks the handler {self.signature(name)}")
            return
        counts = (2, 3) if arguments is None else (len(arguments) + 2,)
        if not any(takes(handler, count) for count in counts):
            raise Unusable(f"{cls.__name__}.{name} must be written {self.signature(name)}")

    def check_spelling(self, name: str, value: object, defined: set[str]) -> None:
        """A misspelt `ending` would silently promise less, and a misspelt `start` never run."""
        is_method = isinstance(value, FunctionType)
        unset = [k for k in (self.handlers if is_method else DECLARATIONS) if k not in defined]
        # Messages are often dispatched by getattr to methods such as on_release.
        is_dispatched = "getattr" in self.used and name.lstrip("_").startswith(PREFIXES)
        is_keyword = isinstance(value, str) and value in KEYWORDS
        if name in ROUND | DETECTOR:
            return
        if self.used & DISPATCHERS and not hasattr(self.cls, "durable"):
            # So that a method for the message Discover is not taken for it.
            unset = [known for known in unset if known != "recover"]
        if meant := nearest(name, value, unset, (name in self.used or is_dispatched) > is_keyword):
            mistake = "is no handler" if is_method else "declares nothing"
            advice = f"did you mean {meant}?"
            if is_method:
                advice += f" It lacks the handler {self.signature(meant)}"
            raise Unusable(f"{self.cls.__name__}.{name} {mistake}; {advice}")

    def check_purpose(self, name: str, value: object) -> None:
        """A member that nothing uses, and that looks like a property or a handler."""
        member, word = f"{self.cls.__name__}.{name}", name.lower().strip("_")
        arguments = arguments_of(value)
        if name == "round" and arguments and (name not in self.used or "inbox" in arguments):
            raise Unusable(f'{member} is never called, unless the class has timing = "rounds"')
        if name in self.used or name in EVENTS and name not in DETECTOR and is_empty(value):
            return
        if "world" in arguments or any(claim in word for claim in CLAIMS):
            if "world" in arguments or not (arguments and self.used & DISPATCHERS):
                raise Unusable(f"{member} is never judged; {PROPERTY_ADVICE}")
        elif len(arguments) < 2 or self.used & DISPATCHERS:
            return
        elif name in DETECTOR:
            raise Unusable(f'{member} is never called, unless the class has detector = "perfect"')
        elif word in EVENTS or word.startswith(tuple(prefix + "_" for prefix in PREFIXES)):
            known = ", ".join(self.handlers)
            raise Unusable(f"{member} is never called; this class's handlers are {known}")


def is_empty(function: object) -> bool:
    """Whether nothing is lost if it is never called."""
    blank = (lambda: None).__code__.co_code
    return isinstance(function, FunctionType) and function.__code__.co_code == blank


def arguments_of(function: object) -> tuple[str, ...]:
    code = getattr(function, "__code__", None)
    return code.co_varnames[: code.co_argcount] if isinstance(code, CodeType) else ()


def takes(handler: Any, count: int) -> bool:
    """Reads the code itself, since importing `inspect` would slow every start."""
    if not isinstance(handler, FunctionType):
        return callable(handler)
    most, optional = handler.__code__.co_argcount, len(handler.__defaults__ or ())
    return most - optional <= count and (count <= most or handler.__code__.co_flags & VARARGS > 0)


def nearest(name: str, value: object, unset: list[str], is_used: bool) -> str | None:
    """Which of `unset` the member `name` is probably meant to be."""
    word = name.lower()
    if is_used:
        # It has a purpose of its own, unless it is a handler that another handler calls.
        fitting = [known for known in unset if known in HANDLERS and fits(value, known)]
        return next((known for known in fitting if sorted(known) == sorted(word)), None)
    for prefix in PREFIXES:
        word = word.strip("_").removeprefix(prefix).strip("_")
    words = {known.strip("_"): known for known in unset}
    if word in words:
        return words[word]
    if not (fitting := [word for word, known in words.items() if fits(value, known)]):
        return None
    from difflib import get_close_matches

    return next((words[near] for near in get_close_matches(word, fitting, cutoff=0.75)), None)


def fits(value: object, known: str) -> bool:
    """Whether `value` could be the declaration or handler `known`."""
    if isinstance(value, FunctionType):
        return value.__code__.co_argcount >= 2
    if known in ("knows", "durable"):
        return isinstance(value, (str, list, tuple, set, frozenset))
    return type(value) is type(DECLARATIONS.get(known, ...))


def names_in(own: list[ModuleType], more: list[Any]) -> tuple[set[str], list[str]]:
    """The names that are used in the user's `own` modules, or in `more` functions and classes, and
    the outputs that are named there."""
    members = [value for module in own for value in vars(module).values()]
    outputs: set[str] = set()
    used = set(names_used([*members, *more], {module.__name__ for module in own}, outputs))
    return used, sorted(outputs)


def outputs_named(code: CodeType) -> Iterator[str]:
    """The strings that `code` writes out as the first argument of a method `output`."""
    from dis import get_instructions

    for method, argument in pairwise(get_instructions(code)):
        is_output = method.opname in ("LOAD_ATTR", "LOAD_METHOD") and method.argval == "output"
        if is_output and argument.opname == "LOAD_CONST" and isinstance(argument.argval, str):
            yield argument.argval


def names_used(values: list[Any], modules: set[str], outputs: set[str]) -> Iterator[str]:
    """The attributes and globals that the functions among `values`, or in their classes, name.
    It adds to `outputs` those that they make."""
    seen = set()
    while values:
        if id(value := values.pop()) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, CodeType):
            yield from value.co_names
            values += value.co_consts
            if "output" in value.co_names:
                outputs.update(outputs_named(value))
        elif isinstance(value, FunctionType):
            values += [value.__code__, getattr(value, "__wrapped__", None)]
        elif isinstance(value, (staticmethod, classmethod, property)):
            values.append(value.fget if isinstance(value, property) else value.__func__)
        elif isinstance(value, type) and value.__module__ in modules:
            values += vars(value).values()
        elif isinstance(value, (dict, list, tuple)):
            # A table of methods, by the kind of message.
            items = value.values() if isinstance(value, dict) else value
            methods = [item for item in items if isinstance(item, FunctionType)]
            yield from (method.__name__ for method in methods)


def declarations(cls: Any, module: ModuleType, used: set[str]) -> dict[str, Any]:
    declared = {n: value for n in DECLARATIONS if (value := getattr(cls, n, None)) is not None}
    for name in ("knows", "durable"):
        if isinstance(names := declared.get(name), (str, tuple, set, frozenset)):
            declared[name] = [names] if isinstance(names, str) else sorted(names, key=str)
    # These are common words, which a class may use for constants of its own.
    for name in used.intersection(("durable", "timing", "period", "detector"), declared):
        is_idle = name == "period" and declared.get("timing") != "rounds"
        if is_idle or not isinstance(declared[name], type(DECLARATIONS[name])):
            del declared[name]
    for name, value in declared.items():
        if not isinstance(value, type(DECLARATIONS[name])) or not is_json(value):
            example = f"{name} = {DECLARATIONS[name]!r}"
            raise Unusable(
                f"{cls.__name__}.{name} is a declaration, as in {example}, not {value!r}"
            )
    if idea := first_paragraph(cls.__doc__ or module.__doc__):
        declared["idea"] = idea
    return {"durable": []} | declared


def first_paragraph(docstring: str | None) -> str:
    return " ".join((docstring or "").strip().partition("\n\n")[0].split())


def is_json(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True
