"""Nodes whose collections are built when a handler first reads them.

A collection that a step never reads is then neither copied nor compared. It is missing from
`vars(self)`, so this is done only for a class whose code cannot tell.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

ATTRIBUTE_ACCESS = ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")
PASSED_OVER = ("COPY", "DUP_TOP", "EXTENDED_ARG")
"""`self.x += 1` copies `self` before it reads `x`."""
READERS_OF_LOCALS = {"locals", "vars", "eval", "exec", "f_locals"}


class Lazy:
    """Makes such nodes of `cls`, for one step at a time."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.subclasses: dict[tuple[str, ...], type] = {}
        self.makers: Mapping[str, Callable[[], object]] = {}
        self.made: dict[str, object] = {}

    def node(self, shared: dict[str, Any], makers: Mapping[str, Callable[[], object]]) -> Any:
        """A node with the `shared` attributes, and those of `makers` on demand."""
        names = (*makers,)
        node: Any = object.__new__(self.subclasses.get(names) or self.subclass(names))
        node.__dict__, self.makers, self.made = shared.copy(), makers, {}
        return node

    def subclass(self, names: tuple[str, ...]) -> type:
        members = {name: OnDemand(self, name) for name in names}
        return self.subclasses.setdefault(names, type(self.cls.__name__, (self.cls,), members))


class OnDemand:
    """Stands in for an attribute until the instance has it."""

    def __init__(self, lazy: Lazy, name: str) -> None:
        self.lazy, self.name = lazy, name

    def __get__(self, node: object, _: object = None) -> object:
        lazy, name = self.lazy, self.name
        value = lazy.made[name] = node.__dict__[name] = lazy.makers[name]()
        return value


def may_be_lazy(cls: type, handlers: Iterable[object]) -> bool:
    """Whether the code of `cls` uses a node only to read and set its attributes by name."""
    members = [member for base in cls.__mro__[:-1] for member in vars(base).items()]
    # A handler that is no ordinary method would be given the node all the same.
    methods = [member for _, member in members if isinstance(member, FunctionType)]
    is_ordinary = type(cls) is type and all(handler in methods for handler in handlers)
    return is_ordinary and all(keeps_self(name, member) for name, member in members)


def keeps_self(name: str, member: object) -> bool:
    if isinstance(member, property):
        return all(keeps_self(name, part) for part in (member.fget, member.fset))
    if isinstance(member, FunctionType):
        code = member.__code__
        return code.co_argcount > 0 and only_names_attributes(code, code.co_varnames[0])
    if isinstance(member, staticmethod):
        return not is_special([name])
    # No other descriptor is trusted with the node or its class, except those that every class has.
    return name in ("__dict__", "__weakref__") or not hasattr(type(member), "__get__")


def is_special(names: Iterable[str]) -> bool:
    return any(name.startswith("__") and name != "__init__" for name in names)


def only_names_attributes(code: CodeType, variable: str) -> bool:
    import dis

    if is_special(code.co_names) or READERS_OF_LOCALS.intersection(code.co_names):
        return False
    access = "DEREF" if variable in code.co_cellvars + code.co_freevars else "FAST"
    instructions = (it for it in dis.get_instructions(code) if it.opname not in PASSED_OVER)
    for instruction, following in pairwise(instructions):
        if access in instruction.opname:
            # One instruction may name two variables.
            used = instruction.argval
            *earlier, last = used if isinstance(used, tuple) else [used]
            if variable in earlier or last == variable and following.opname not in ATTRIBUTE_ACCESS:
                return False
    inner = (it for it in code.co_consts if isinstance(it, CodeType) and variable in it.co_freevars)
    return all(only_names_attributes(part, variable) for part in inner)
