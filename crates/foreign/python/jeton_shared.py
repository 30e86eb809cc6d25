"""Names the global that a handler changes, in the step that changes it.

This only improves the message for the usual mistakes. State that it does not follow is found by
Jeton's audit, which asks every step again in another process.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from enum import Enum, Flag
from types import CellType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any

from jeton import Node

CONSTANT = (int, float, str, bytes, range, type(None), Enum, type, ModuleType, FunctionType)
CONTAINERS = (dict, list, set, deque, bytearray)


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
        self.remembers = False
        """Whether there is a cache or an iterator, whose contents cannot be followed."""
        for module in modules:
            self.watch_space("the global ", vars(module))
        self.watch_space("the class attribute Node.", vars(Node))

    def watch_space(self, prefix: str, space: Mapping[str, Any]) -> None:
        self.prefixes[id(space)] = prefix
        self.flat.append(space)
        self.copies.append(dict(space))
        for name, value in list(space.items()):
            if not name.startswith(("__", "_abc_")) or isinstance(value, FunctionType):
                self.watch(prefix + name, getattr(value, "__func__", value))

    def watch(self, label: str, value: Any) -> None:
        if id(value) in self.visited:
            return
        self.visited.add(id(value))
        self.remembers |= hasattr(type(value), "cache_info") or isinstance(value, Iterator)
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
            for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
                # The compiler adds cells that hold the class and its namespace.
                if not name.startswith("__class"):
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
            changed = (name for name in names if now.get(name, ...) is not before.get(name, ...))
            # Importing a submodule adds it to its package.
            yield from (prefix + n for n in changed if not isinstance(now.get(n), ModuleType))
        for value, text in zip(self.deep, self.texts, strict=True):
            if repr(value) != text:
                yield self.labels[id(value)]
