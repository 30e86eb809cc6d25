"""Finds the algorithm in a file, and reads what it declares."""

from __future__ import annotations

import json
from types import FunctionType, ModuleType
from typing import Any

from jeton import Node

VARARGS = 4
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


def find_class(module: ModuleType) -> Any:
    defined = {value for value in vars(module).values() if isinstance(value, type)}
    nodes = {cls for cls in defined if issubclass(cls, Node) and cls.__module__ == module.__name__}
    leaves = [cls for cls in nodes if not any(cls in other.__mro__[1:] for other in nodes)]
    if len(leaves) != 1:
        found = " and ".join(sorted(cls.__name__ for cls in leaves)) or "none"
        raise Unusable(f"it must define one class that derives from jeton.Node, and has {found}")
    check_handlers(leaves[0])
    check_spelling(leaves[0])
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


def check_spelling(cls: Any) -> None:
    """A misspelt `ending` would silently promise less."""
    for name, value in vars(cls).items():
        unset = [
            known
            for known, example in DECLARATIONS.items()
            if type(value) is type(example) and value and not hasattr(cls, known)
        ]
        if unset and name not in DECLARATIONS and name.islower() and not name.startswith("_"):
            from difflib import get_close_matches

            for meant in get_close_matches(name, unset, cutoff=0.82):
                raise Unusable(f"{cls.__name__}.{name} declares nothing; did you mean {meant}?")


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
