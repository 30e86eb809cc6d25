"""Which properties and requests belong to a class.

A file that the binary loads owns every decorated function in its process. A notebook or a test
session also remembers old definitions and those of other classes, so here a function counts only
while a variable beside the class names it.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from types import FrameType, FunctionType, ModuleType
from typing import Any

from .binary import Error
from .node import Node, _Decorator

__tracebackhide__ = True

OUTPUT_HISTORY = re.compile(r"_{1,3}|_\d+")
"""The names under which IPython keeps what earlier cells showed."""


def stated(cls: type[Node] | None, given: list[Any]) -> list[FunctionType]:
    """The decorated functions beside `cls`, and those `given`, which replace any of their names."""
    beside: dict[str, FunctionType] = {}
    for scope in scopes(cls) if cls else ():
        for name, value in scope.items():
            if type(value) is _Decorator and value.function is None and value.form == "leads_to":
                raise Error(f"{name} lacks its premise; write @leads_to(premise)")
            if is_decorated(value) and not OUTPUT_HISTORY.fullmatch(name):
                beside[name] = value
    for function in given:
        if not is_decorated(function):
            raise TypeError(f"a property needs a decorator such as @always; {function!r} has none")
        beside.pop(function.__name__, None)
    return list(dict.fromkeys([*beside.values(), *given]))


def is_decorated(value: object) -> bool:
    return type(value) is FunctionType and hasattr(value, "__jeton__")


def scopes(cls: type[Node]) -> Iterator[dict[str, Any]]:
    """The variables beside `cls` and its bases. A later one hides an earlier one of its name."""
    for base in reversed(cls.__mro__):
        if base is Node or not issubclass(base, Node):
            continue
        module = globals_of(base)
        imported = [vars(value) for value in module.values() if isinstance(value, ModuleType)]
        yield from (space for space in imported if not defines_algorithm(space))
        yield module
        yield from reversed(list(locals_around(base, module)))
        yield dict(vars(base))


def globals_of(cls: type) -> dict[str, Any]:
    # A class that `exec` or doctest made has globals that belong to no module.
    spaces = [value.__globals__ for value in vars(cls).values() if isinstance(value, FunctionType)]
    spaces.append(getattr(sys.modules.get(cls.__module__), "__dict__", {}))
    return next((space for space in spaces if space.get("__name__") == cls.__module__), {})


def defines_algorithm(space: dict[str, Any]) -> bool:
    classes = [value for value in space.values() if issubclass(type(value), type)]
    return any(Node in cls.__mro__ and cls.__module__ == space.get("__name__") for cls in classes)


def locals_around(cls: type, module: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Those of the running functions that define `cls`, innermost first."""
    functions = re.findall(r"(\w+)\.<locals>", cls.__qualname__)
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals is module and frame.f_code.co_name in functions:
            yield dict(frame.f_locals)
        frame = frame.f_back
