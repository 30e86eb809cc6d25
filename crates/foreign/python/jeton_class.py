"""Finds the algorithm in a file, and reads what it declares."""

from __future__ import annotations

import json
from collections.abc import Iterator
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
}
"""An example of each, which gives its type."""
KEYWORDS = {"halts", "falls-silent", "forever", "any", "one", "first", "none", "ring", "complete"}
"""Common values of declarations. An attribute that holds one is likely meant as a declaration."""
HANDLERS = {"__init__": [], "start": [], "receive": ["port", "message"], "timer": ["name"]}
REQUESTS: dict[str, dict[str, list[str]]] = {
    "mutual-exclusion": {"acquire": [], "release": []},
    "flow-control": {"produce": ["item"], "consume": []},
    "rendezvous": {"meet": ["partners", "item"]},
    "order": {"send": ["to", "item"]},
    "replication": {"update": ["update"]},
    "termination": {"forward": ["port", "work"], "rest": []},
}


class Unusable(Exception):
    """Says why a file is no algorithm."""


def find_class(module: ModuleType, own: list[ModuleType]) -> Any:
    """The algorithm in `module`. The user has written the modules in `own`."""
    defined = {value for value in vars(module).values() if isinstance(value, type)}
    nodes = {cls for cls in defined if issubclass(cls, Node) and cls.__module__ == module.__name__}
    leaves = [cls for cls in nodes if not any(cls in other.__mro__[1:] for other in nodes)]
    if len(leaves) != 1:
        found = " and ".join(sorted(cls.__name__ for cls in leaves)) or "none"
        raise Unusable(f"it must define one class that derives from jeton.Node, and has {found}")
    check_spelling(leaves[0], own)
    check_handlers(leaves[0])
    return leaves[0]


def handlers_of(cls: Any) -> dict[str, list[str]]:
    return HANDLERS | REQUESTS.get(str(getattr(cls, "problem", "")), {})


def signature(cls: Any, name: str) -> str:
    return f"def {name}({', '.join(['self', *handlers_of(cls)[name], 'ctx'])})"


def check_handlers(cls: Any) -> None:
    for name, arguments in handlers_of(cls).items():
        wanted, handler = signature(cls, name), getattr(cls, name, None)
        if handler in (None, Node.receive):
            raise Unusable(f"{cls.__name__} lacks the handler {wanted}")
        if not takes(handler, len(arguments) + 2):
            raise Unusable(f"{cls.__name__}.{name} must be written {wanted}")


def takes(handler: Any, count: int) -> bool:
    """Reads the code itself, since importing `inspect` would slow every start."""
    if not isinstance(handler, FunctionType):
        return callable(handler)
    most, optional = handler.__code__.co_argcount, len(handler.__defaults__ or ())
    return most - optional <= count and (count <= most or handler.__code__.co_flags & VARARGS > 0)


def check_spelling(cls: Any, own: list[ModuleType]) -> None:
    """A misspelt `ending` would silently promise less, and a misspelt `start` would never run."""
    spaces = [vars(base) for base in cls.__mro__ if base not in (Node, object)]
    members = [value for module in own for value in vars(module).values()]
    used = set(names_used([*members, *cls.__mro__[:-1]], {module.__name__ for module in own}))
    handlers = handlers_of(cls)
    for index, space in enumerate(spaces):
        # A name may be meant to override a base's, but not one of its own class or a subclass.
        defined = {name for other in spaces[: index + 1] for name in other}
        for name, value in space.items():
            is_method = isinstance(value, FunctionType)
            if name in handlers or name in DECLARATIONS or name.endswith("__") and not is_method:
                continue
            unset = [k for k in (handlers if is_method else DECLARATIONS) if k not in defined]
            # Messages are often dispatched by getattr to methods such as on_release.
            is_used = name in used or "getattr" in used and name.lstrip("_").startswith(PREFIXES)
            is_keyword = isinstance(value, str) and value in KEYWORDS
            if not (meant := nearest(name, value, unset, is_used and not is_keyword)):
                continue
            mistake = "is no handler" if is_method else "declares nothing"
            advice = f"did you mean {meant}?"
            if is_method:
                advice += f" It lacks the handler {signature(cls, meant)}"
            raise Unusable(f"{cls.__name__}.{name} {mistake}; {advice}")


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
    if known == "knows":
        return isinstance(value, (str, list, tuple, set, frozenset))
    return type(value) is type(DECLARATIONS.get(known, ...))


def names_used(values: list[Any], modules: set[str]) -> Iterator[str]:
    """The attributes and globals that the functions among `values`, or in their classes, name."""
    seen = set()
    while values:
        if id(value := values.pop()) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, CodeType):
            yield from value.co_names
            values += value.co_consts
        elif isinstance(value, FunctionType):
            values += [value.__code__, getattr(value, "__wrapped__", None)]
        elif isinstance(value, (staticmethod, classmethod, property)):
            values.append(value.fget if isinstance(value, property) else value.__func__)
        elif isinstance(value, type) and value.__module__ in modules:
            values += vars(value).values()
        elif isinstance(value, dict):
            # A table of methods, by the kind of message.
            methods = [item for item in value.values() if isinstance(item, FunctionType)]
            yield from (method.__name__ for method in methods)


def declarations(cls: Any, module: ModuleType) -> dict[str, Any]:
    declared = {name: getattr(cls, name) for name in DECLARATIONS if hasattr(cls, name)}
    if "problem" not in declared:
        raise Unusable(f'{cls.__name__} must say what it solves, as in problem = "election"')
    if isinstance(knows := declared.get("knows"), (str, tuple, set, frozenset)):
        declared["knows"] = [knows] if isinstance(knows, str) else sorted(knows)
    for name, value in declared.items():
        if not isinstance(value, type(DECLARATIONS[name])) or not is_json(value):
            example = f"{name} = {DECLARATIONS[name]!r}"
            raise Unusable(
                f"{cls.__name__}.{name} is a declaration, as in {example}, not {value!r}"
            )
    if about := (cls.__doc__ or module.__doc__ or "").strip():
        declared["idea"] = " ".join(about.partition("\n\n")[0].split())
    return declared


def is_json(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True
