"""States and messages as JSON. Equal JSON means equal behaviour, and nothing is lost."""

from __future__ import annotations

import builtins
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from math import isfinite
from typing import Any

PLAIN = frozenset({int, str, bool, type(None)})
FACTORIES = (int, float, bool, str, list, set, dict, tuple)
DICTS: dict[type, str] = {dict: "$dict", OrderedDict: "$ordered dict", Counter: "$counter"}
ADVICE = (
    "use numbers, strings, tuples, lists, sets, dicts, deques, or an Enum, NamedTuple or "
    "@dataclass defined at the top of the file"
)


class Incomparable(Exception):
    """Says what a value holds that cannot be part of a state or a message."""


class Values:
    """Every JSON object has one key: a class's name, or a tag that begins with `$`."""

    def __init__(self, classes: Iterable[type], shared: Mapping[int, str]) -> None:
        self.shared = shared
        self.names: dict[type, str] = {}
        self.builders: dict[str, Callable[[Any], object]] = {
            "$tuple": lambda items: tuple(map(self.decode, items)),
            "$set": lambda items: set(map(self.decode, items)),
            "$frozenset": lambda items: frozenset(map(self.decode, items)),
            "$deque": lambda items: deque(map(self.decode, items)),
            "$bounded deque": lambda both: deque(map(self.decode, both[0]), both[1]),
            "$dict": self.decode_pairs,
            "$ordered dict": lambda pairs: OrderedDict(self.decode_pairs(pairs)),
            "$counter": lambda pairs: Counter(self.decode_pairs(pairs)),
            "$defaultdict": lambda both: defaultdict(
                getattr(builtins, both[0]), self.decode_pairs(both[1])
            ),
            "$float": float,
            "$bytes": bytes.fromhex,
            "$range": lambda bounds: range(*bounds),
        }
        for cls in classes:
            self.admit(cls)

    def admit(self, cls: Any) -> None:
        name: str = cls.__name__
        build: Callable[[Any], object]
        if issubclass(cls, Enum):
            name, build = "$enum " + name, lambda key: cls[key] if type(key) is str else cls(key)
        elif issubclass(cls, tuple) and hasattr(cls, "_fields"):
            build = lambda named: tuple.__new__(cls, map(self.decode, named.values()))  # noqa: E731
        elif hasattr(cls, "__dataclass_fields__") and cls.__eq__ is not object.__eq__:
            build = lambda named: self.restore(cls, named)  # noqa: E731
        else:
            return
        while name in self.builders:
            name += "_"
        self.names[cls], self.builders[name] = name, build

    def restore(self, cls: Any, attributes: Mapping[str, Any]) -> Any:
        """An instance with these attributes, made without calling any of its code."""
        instance = object.__new__(cls)
        for name, value in attributes.items():
            object.__setattr__(instance, name, self.decode(value))
        return instance

    def decode(self, data: Any) -> Any:
        kind = type(data)
        if kind is dict:
            ((tag, content),) = data.items()
            return self.builders[tag](content)
        if kind is list:
            return [self.decode(item) for item in data]
        # So that `status is PASSIVE` means what it would in one process.
        return sys.intern(data) if kind is str else data

    def decode_pairs(self, pairs: Any) -> dict[Any, Any]:
        return {self.decode(key): self.decode(value) for key, value in pairs}

    def encode_state(self, node: object) -> dict[str, object]:
        state = attributes(node)
        seen: set[int] = set()
        for name, value in state.items():
            if type(value) not in PLAIN:
                try:
                    state[name] = self.encode(value, seen)
                except Incomparable as cause:
                    raise Incomparable(f"self.{name} holds {cause}") from None
        return state

    def encode(self, value: Any, seen: set[int] | None = None) -> object:
        """`seen` gathers the mutable objects of a state: saving it would part two names for one."""
        kind = type(value)
        if kind in PLAIN:
            return value
        name = self.names.get(kind)
        if kind is tuple:
            return {"$tuple": [self.encode(item, seen) for item in value]}
        if name and isinstance(value, Enum):
            return {name: value.name if value.name in kind.__members__ else value.value}
        if name and isinstance(value, tuple):
            named = value._asdict()  # type: ignore[attr-defined]
            for key, item in named.items():
                if type(item) not in PLAIN:
                    named[key] = self.encode(item, seen)
            return {name: named}
        if kind is float:
            return value if isfinite(value) else {"$float": repr(value)}
        if kind is bytes:
            return {"$bytes": value.hex()}
        if kind is range:
            return {"$range": [value.start, value.stop, value.step]}
        if seen is not None and kind.__hash__ is None:
            self.claim(value, seen)
        if name:
            return {name: {key: self.encode(item, seen) for key, item in attributes(value).items()}}
        return self.encode_collection(value, seen)

    def claim(self, value: object, seen: set[int]) -> None:
        identity, kind = id(value), type(value).__name__
        if identity in self.shared:
            raise Incomparable(f"{self.shared[identity]}, a {kind} that all nodes share; copy it")
        if identity in seen:
            raise Incomparable(f"a {kind} that the state holds in another place too; copy it")
        seen.add(identity)

    def encode_collection(self, value: Any, seen: set[int] | None) -> object:
        kind = type(value)
        if kind in (list, set, frozenset, deque):
            items = [item if type(item) in PLAIN else self.encode(item, seen) for item in value]
            if kind is list:
                return items
            if kind is not deque:
                return {"$" + kind.__name__: sorted(items, key=canonical)}
            bound = value.maxlen
            return {"$deque": items} if bound is None else {"$bounded deque": [items, bound]}
        tag = DICTS.get(kind)
        if tag or (kind is defaultdict and value.default_factory in FACTORIES):
            # A handler can see the order of a dict, so that is part of the state.
            pairs = [[self.encode(k, seen), self.encode(v, seen)] for k, v in value.items()]
            return (
                {tag: pairs} if tag else {"$defaultdict": [value.default_factory.__name__, pairs]}
            )
        raise Incomparable(f"a value of type {kind.__name__}, which cannot be compared; {ADVICE}")


def canonical(item: object) -> tuple[int, str]:
    return (item, "") if type(item) is int else (0, repr(item))


def attributes(instance: Any) -> dict[str, Any]:
    named = dict(getattr(instance, "__dict__", ()))
    if hasattr(instance, "__slots__"):
        slots = [name for cls in type(instance).__mro__ for name in vars(cls).get("__slots__", ())]
        named.update((name, getattr(instance, name)) for name in slots if hasattr(instance, name))
    return named
