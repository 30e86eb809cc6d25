"""A global state as a property sees it.

Jeton sends only the facts that the property has been seen to read, and remembers the answer for
every state that agrees on them. Reading any other fact ends the call, and Jeton asks again.
"""

from __future__ import annotations

import builtins
from collections import defaultdict, namedtuple
from collections.abc import Callable, Mapping, Sequence
from copy import copy, deepcopy
from functools import cached_property
from types import MappingProxyType
from typing import Any, NoReturn

from jeton_class import Unusable
from jeton_values import Reader

Want = Callable[[dict[str, object]], NoReturn]
ABSENT = object()


class Fields(dict[str, Any]):
    """A JSON object, such as a Rust struct. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{self!r} has no field {name!r}")
        return self[name]

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


class Member(str):
    """Stands for a member of an Enum that the file of properties does not have."""

    @property
    def name(self) -> str:
        return str(self)


class Defaults(defaultdict[Any, Any]):
    """A defaultdict that reading does not change."""

    def __missing__(self, key: Any) -> Any:
        return self.default_factory and self.default_factory()


def record_type(name: str, fields: tuple[str, ...]) -> Any:
    """Stands for a NamedTuple or a dataclass that the file of properties does not have."""

    def equals(own: Any, other: Any) -> Any:
        is_alike = not hasattr(other, "_fields") or type(other).__name__ == name
        return is_alike and tuple.__eq__(own, other)

    methods = {"__eq__": equals, "__ne__": object.__ne__, "__hash__": tuple.__hash__}
    return type(name, (namedtuple("Record", fields, rename=True),), {"__slots__": (), **methods})


class WorldReader(Reader):
    """Reads the values of any algorithm, without its code."""

    def __init__(self) -> None:
        super().__init__()
        self.is_tagged = True
        """Whether the algorithm is in Python."""
        self.records: dict[tuple[str, tuple[str, ...]], Any] = {}
        self.builders["$defaultdict"] = lambda both: Defaults(
            getattr(builtins, both[0]), self.read_pairs(both[1])
        )

    def read(self, data: Any) -> Any:
        if type(data) is not dict:
            return super().read(data)
        if self.is_tagged and len(data) == 1:
            ((tag, content),) = data.items()
            if tag in self.builders:
                return super().read(data)
            if tag.startswith("$enum "):
                return Member(content) if isinstance(content, str) else content
            if isinstance(content, dict):
                if (shape := (tag, tuple(content))) not in self.records:
                    self.records[shape] = record_type(*shape)
                return self.records[shape](*self.read_all(content.values()))
        return Fields((name, self.read(value)) for name, value in data.items())


class Snapshot:
    """The `jeton.World` of one question."""

    def __init__(
        self, place: Mapping[str, Any], facts: list[Any], cls: Any, reader: WorldReader, want: Want
    ) -> None:
        reader.is_tagged = place["python"]
        vars(self).update(
            n=place["n"],
            params=MappingProxyType(place["params"]),
            _facts={repr(fact): rows for fact, rows in (*place["facts"], *facts)},
            _cls=cls,
            _read=reader.read,
            _want=want,
            _built={},
            _texts=[],
            _outputs=[],
            _is_python=place["python"],
        )

    n: int
    params: Mapping[str, Any]
    _facts: dict[str, Any]
    _cls: Any
    _read: Callable[[Any], Any]
    _want: Want
    _built: dict[str, Any]
    _texts: list[str]
    _outputs: list[Any]
    """What `outputs` has returned."""
    _is_python: bool

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a property cannot change the world, as by setting {name}")

    def __getattr__(self, name: str) -> NoReturn:
        known = "n, ids, params, neighbours, nodes, alive, outputs, history, timeline, in_transit"
        raise AttributeError(f"world has no attribute {name!r}; it has {known}")

    def _fact(self, fact: object, build: Callable[[Any], Any], use: str = "") -> Any:
        """What `build` makes of the rows of `fact`, which is done once for each `use`."""
        key = repr(fact)
        if key + use not in self._built:
            if key not in self._facts:
                self._want({"read": fact})
            built = build(self._facts[key])
            self._texts.append(repr(built))
            self._built[key + use] = built
        return self._built[key + use]

    def _has_changed(self) -> bool:
        return list(map(repr, self._built.values())) != self._texts

    @property
    def ids(self) -> Any:
        return self._fact("ids", list)

    @property
    def alive(self) -> Any:
        return self._fact("alive", lambda rows: [rank for (rank,) in rows])

    @property
    def in_transit(self) -> Any:
        return self._fact("in_transit", lambda rows: [(a, b, self._read(m)) for a, b, m in rows])

    @cached_property
    def nodes(self) -> Sequence[Any]:
        return tuple(NodeView(self, rank) for rank in range(self.n))

    def neighbours(self, rank: int) -> Any:
        return self._fact("neighbours", lambda rows: list(map(list, rows)))[rank]

    def outputs(self, name: str) -> Any:
        def by_rank(rows: Any) -> Any:
            values: list[list[Any]] = [[] for _ in range(self.n)]
            for rank, value in rows:
                values[rank].append(self._read(value))
            self._outputs.append(values)
            return values

        return self._fact({"outputs": named(name)}, by_rank)

    def history(self, name: str) -> Any:
        fact = {"history": [named(name)]}
        return self._fact(fact, lambda rows: [(r, self._read(v)) for r, _, v in rows], "pairs")

    def timeline(self, *names: str) -> Any:
        fact = {"history": list(map(named, names))}
        return self._fact(fact, lambda rows: [(r, name, self._read(v)) for r, name, v in rows])

    def _attribute(self, rank: int, name: str) -> Any:
        # A cache hashes the whole node. Its function must then read no more than a hit would.
        if repr("nodes") in self._facts:
            state = self._states()[rank]
            return state.get(name, ABSENT) if isinstance(state, Fields) else ABSENT
        fact = {"attribute": name}
        values = self._fact(fact, self._by_rank) if repr(fact) in self._facts else {}
        if rank not in values:
            self._want({"read": fact, "of": rank})
        return values[rank]

    def _by_rank(self, rows: Any) -> dict[int, Any]:
        return {row[0]: self._read(row[1]) if len(row) > 1 else ABSENT for row in rows}

    def _states(self) -> Any:
        def whole(state: Any) -> Any:
            if not isinstance(state, dict):
                return self._read(state)
            return Fields((name, self._read(value)) for name, value in state.items())

        return self._fact("nodes", lambda rows: [whole(state) for _, state in rows])


def named(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"an output's name is a string, not {name!r}")
    return str(name)


class NodeView:
    """One node. It reads an attribute when that is asked for, and its whole state only when it is
    compared, searched or shown."""

    __slots__ = ("__rank", "__world")
    __world: Snapshot
    __rank: int

    def __init__(self, world: Snapshot, rank: int) -> None:
        object.__setattr__(self, "_NodeView__world", world)
        object.__setattr__(self, "_NodeView__rank", rank)

    def __getattr__(self, name: str) -> Any:
        world, rank = self.__world, self.__rank
        if name == "__dict__":
            return self.__whole()
        if not name.endswith("__"):
            if (value := world._attribute(rank, name)) is not ABSENT:
                return value
            for base in world._cls.__mro__ if world._cls else ():
                if name in vars(base):
                    member = vars(base)[name]
                    is_bound = hasattr(type(member), "__get__")
                    return member.__get__(self, world._cls) if is_bound else member
        raise AttributeError(f"the node of rank {rank} has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a property cannot change the world, as by setting {name}")

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """What `isinstance` and `match` go by."""
        if self.__world._is_python and not self.__world._cls:
            raise Unusable("it asks for a node's class, which a file of properties does not know")
        return self.__world._cls or type(self.__whole())

    def __copy__(self) -> Any:
        if not self.__world._cls:
            return copy(self.__whole())
        node = object.__new__(self.__world._cls)
        for name, value in self.__whole().items():
            object.__setattr__(node, name, value)
        return node

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return deepcopy(self.__copy__(), memo)

    def __whole(self) -> Any:
        return self.__world._states()[self.__rank]

    def __getitem__(self, key: Any) -> Any:
        return self.__whole()[key]

    def __contains__(self, key: object) -> bool:
        return key in self.__whole()

    def __iter__(self) -> Any:
        return iter(self.__whole())

    def __eq__(self, other: object) -> bool:
        return bool(self.__whole() == (other.__whole() if isinstance(other, NodeView) else other))

    def __hash__(self) -> int:
        return hash(self.__whole())

    def __repr__(self) -> str:
        return repr(self.__whole())
