"""States and messages as JSON text. Equal text means equal behaviour, and nothing is lost."""

from __future__ import annotations

import builtins
import json
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cached_property
from math import isfinite
from typing import Any

from jeton import Context

FACTORIES = (int, float, bool, str, list, set, dict, tuple)
WORDS = {None: "null", True: "true", False: "false"}
ADVICE = (
    "use numbers, strings, tuples, lists, sets, dicts, deques, or an Enum, NamedTuple or "
    "@dataclass defined at the top of the file"
)
BEYOND_LIMITS = "a value that contains itself, or is too deeply nested or too large for Jeton"

quote: Callable[[str], str] = json.encoder.encode_basestring_ascii


class Incomparable(Exception):
    """Says what a value holds that cannot be part of a state or a message."""


class Reader:
    """Builds values from parsed JSON, whose objects have one key: a class's name, or a `$` tag."""

    def __init__(self) -> None:
        self.is_frozen = True
        """Cleared on building anything that a handler could change."""
        self.frozen = {"$tuple", "$frozenset", "$float", "$bytes", "$range"}
        self.builders: dict[str, Callable[[Any], object]] = {
            "$tuple": lambda items: tuple(self.read_all(items)),
            "$set": lambda items: set(self.read_all(items)),
            "$frozenset": lambda items: frozenset(self.read_all(items)),
            "$deque": lambda items: deque(self.read_all(items)),
            "$bounded deque": lambda both: deque(self.read_all(both[0]), both[1]),
            "$dict": self.read_pairs,
            "$ordered dict": lambda pairs: OrderedDict(self.read_pairs(pairs)),
            "$counter": lambda pairs: Counter(self.read_pairs(pairs)),
            "$defaultdict": lambda both: defaultdict(
                getattr(builtins, both[0]), self.read_pairs(both[1])
            ),
            "$float": float,
            "$bytes": bytes.fromhex,
            "$range": lambda bounds: range(*bounds),
        }

    def read(self, data: Any) -> Any:
        kind = type(data)
        if kind is dict:
            ((tag, content),) = data.items()
            if tag not in self.frozen:
                self.is_frozen = False
            return self.builders[tag](content)
        if kind is list:
            self.is_frozen = False
            return self.read_all(data)
        # So that `status is PASSIVE` means what it would in one process.
        return sys.intern(data) if kind is str else data

    def read_all(self, items: Iterable[Any]) -> list[Any]:
        return [item if type(item) is int else self.read(item) for item in items]

    def read_pairs(self, pairs: Any) -> dict[Any, Any]:
        return {self.read(key): self.read(value) for key, value in pairs}

    def read_instance(self, cls: Any, attributes: Mapping[str, Any]) -> Any:
        """Calls none of the code of `cls`."""
        instance = object.__new__(cls)
        for name, value in attributes.items():
            object.__setattr__(instance, name, self.read(value))
        return instance


class Writer:
    """Writes what a `Reader` reads. A table by exact type costs plain values no Python call."""

    def __init__(self, shared: Mapping[int, str]) -> None:
        self.shared = shared
        self.held: set[int] | None = None
        """The mutable objects met in this state. One that is held twice would come back as two."""
        self.writers: dict[type, Callable[[Any], str]] = {
            int: repr,
            str: quote,
            bool: WORDS.__getitem__,
            type(None): WORDS.__getitem__,
            float: lambda number: repr(number) if isfinite(number) else f'{{"$float":"{number}"}}',
            bytes: lambda data: f'{{"$bytes":"{data.hex()}"}}',
            range: lambda span: f'{{"$range":[{span.start},{span.stop},{span.step}]}}',
            tuple: lambda items: f'{{"$tuple":{self.items(items)}}}',
            list: lambda items: self.items(self.claim(items)),
            set: lambda items: f'{{"$set":{self.members(self.claim(items))}}}',
            frozenset: lambda items: f'{{"$frozenset":{self.members(items)}}}',
            deque: self.queue,
            dict: lambda pairs: f'{{"$dict":{self.pairs(pairs)}}}',
            OrderedDict: lambda pairs: f'{{"$ordered dict":{self.pairs(bare(pairs))}}}',
            Counter: lambda pairs: f'{{"$counter":{self.pairs(bare(pairs))}}}',
            defaultdict: self.defaults,
        }

    def message(self, value: object) -> str:
        self.held = None
        try:
            return self.writers[type(value)](value)
        except (KeyError, RecursionError, MemoryError) as error:
            raise Incomparable(unwritable(error)) from None

    def fields(self, tag: str, named: Iterable[tuple[str, Any]]) -> str:
        writers, text = self.writers, ""
        for name, value in named:
            text += f",{quote(name)}:{writers[type(value)](value)}"
        return f"{{{tag}:{{{text[1:]}}}}}"

    def items(self, items: Iterable[Any]) -> str:
        writers = self.writers
        return f"[{','.join([writers[type(item)](item) for item in items])}]"

    def each(self, items: Iterable[Any]) -> list[str]:
        writers = self.writers
        return [writers[type(item)](item) for item in items]

    def members(self, items: Iterable[Any]) -> str:
        return f"[{','.join(self.in_order(items))}]"

    def in_order(self, members: Iterable[Any]) -> list[str]:
        writers = self.writers
        keyed = [(i if type(i) is int else 0, writers[type(i)](i)) for i in members]
        return [text for _, text in sorted(keyed)]

    def pairs(self, mapping: Mapping[Any, Any]) -> str:
        # A handler can see the order of a dict, so that is part of the state.
        return f"[{','.join(map(self.items, self.claim(mapping).items()))}]"

    def queue(self, queue: deque[Any]) -> str:
        items = self.items(self.claim(queue))
        if queue.maxlen is None:
            return f'{{"$deque":{items}}}'
        return f'{{"$bounded deque":[{items},{queue.maxlen}]}}'

    def defaults(self, mapping: Any) -> str:
        if mapping.default_factory not in FACTORIES:
            raise Incomparable("a defaultdict that cannot be compared; give it a type such as list")
        return f'{{"$defaultdict":["{mapping.default_factory.__name__}",{self.pairs(mapping)}]}}'

    def claim(self, value: Any) -> Any:
        if self.held is not None and type(value).__hash__ is None:
            if id(value) in self.shared:
                label, kind = self.shared[id(value)], type(value).__name__
                raise Incomparable(f"{label}, a {kind} that all nodes share; copy it")
            if id(value) in self.held:
                kind = type(value).__name__
                raise Incomparable(f"a {kind} that the state holds in another place too; copy it")
            self.held.add(id(value))
        return value


def bare(collection: Any) -> Any:
    """`collection`, which is written as its items, so that an attribute on it would be lost."""
    kind = type(collection)
    for name in vars(collection):
        if not isinstance(getattr(kind, name, None), cached_property):
            advice = "keep that in an attribute of self, or use a @dataclass"
            raise Incomparable(
                f"a value of type {kind.__name__} with the attribute {name}; {advice}"
            )
    return collection


def admit(cls: Any, reader: Reader, writer: Writer) -> None:
    """Lets values of the user's class `cls` be read and written, if they can be compared."""
    name = ("$enum " if issubclass(cls, Enum) else "") + cls.__name__
    while name in reader.builders:
        name += "_"
    tag, builders, writers = quote(name), reader.builders, writer.writers
    if issubclass(cls, Enum):
        texts = {id(member): quote(member.name) for member in cls.__members__.values()}
        builders[name] = lambda key: cls[key] if type(key) is str else cls(key)
        # A combination of flags is no member.
        writers[cls] = lambda value: f"{{{tag}:{texts.get(id(value)) or value.value}}}"
        is_frozen = True
    elif issubclass(cls, tuple) and hasattr(cls, "_fields"):
        builders[name] = lambda named: tuple.__new__(cls, reader.read_all(named.values()))
        is_frozen = cls.__dictoffset__ == 0
        writers[cls] = lambda value: writer.fields(
            tag, zip(cls._fields, value if is_frozen else bare(value), strict=False)
        )
    elif hasattr(cls, "__dataclass_fields__") and cls.__eq__ is not object.__eq__:
        attributes = attributes_of(cls)
        builders[name] = lambda named: reader.read_instance(cls, named)
        writers[cls] = lambda value: writer.fields(tag, attributes(writer.claim(value)).items())
        members = [member for base in cls.__mro__ for member in vars(base).values()]
        caches = any(isinstance(member, cached_property) for member in members)
        is_frozen = "__dataclass_params__" in vars(cls) and cls.__dataclass_params__.frozen
        is_frozen = is_frozen and not caches
    else:
        return
    if is_frozen:
        reader.frozen.add(name)


def attributes_of(cls: type) -> Callable[[Any], dict[str, Any]]:
    """What gives the attributes of an instance of `cls`."""
    slots = [name for base in cls.__mro__ for name in vars(base).get("__slots__", ())]
    slots = [name for name in slots if name not in ("__dict__", "__weakref__")]

    def with_slots(instance: Any) -> dict[str, Any]:
        filled = {name: getattr(instance, name) for name in slots if hasattr(instance, name)}
        return {**getattr(instance, "__dict__", {}), **filled}

    return vars if cls.__dictoffset__ and not slots else with_slots


def unwritable(error: Exception) -> str:
    """What a value is that the writer failed on with `error`."""
    if not isinstance(error, KeyError):
        return BEYOND_LIMITS
    kind = error.args[0]
    advice = "every handler is given ctx, so keep none" if kind is Context else ADVICE
    return f"a value of type {kind.__name__}, which cannot be compared; {advice}"
