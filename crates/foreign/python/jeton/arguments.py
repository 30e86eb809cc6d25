"""From Python's values to the words of a command."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any, Protocol

from .binary import Error, Files
from .node import Node

__tracebackhide__ = True


class Graph(Protocol):
    """What is used of a networkx graph."""

    @property
    def nodes(self) -> Any: ...
    @property
    def edges(self) -> Any: ...


File = str | os.PathLike[str]
Algorithm = type[Node] | File
Network = Graph | File
Properties = File | Callable[..., object] | Iterable[Callable[..., object]]


def flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            yield flag
        elif value is not False and value is not None:
            yield from (f"{flag}={word}" for word in words(value, name))


def words(value: object, name: str) -> list[str]:
    """The value of each repetition of the option `name`."""
    if isinstance(value, Mapping):
        return [f"{key}={joined(several(each), name)}" for key, each in value.items()]
    items = several(value)
    texts = [word(item, name) for item in items]
    return [",".join(texts)] if items and all(isinstance(it, Real) for it in items) else texts


def joined(values: list[Any], name: str) -> str:
    """One setting, or the values that a sweep gives it in turn."""
    each = [",".join(word(item, name) for item in several(value)) for value in values]
    return (";" if any("," in text for text in each) else ",").join(each)


def word(value: object, name: str) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, (str, Real, os.PathLike)):
        raise TypeError(f"{name} takes text, numbers or paths, not {value!r}")
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    if "\0" in text:
        raise Error(f"{name} holds a null character")
    return str(text)


def several(value: object) -> list[Any]:
    is_one = isinstance(value, (str, bytes, type)) or is_graph(value)
    return list(value) if isinstance(value, Iterable) and not is_one else [value]


def programs(algorithms: list[Any], properties: Any, files: Files) -> tuple[str, list[str]]:
    """The argument that names `algorithms`, and the flags that add `properties` to them."""
    given = [] if properties is None else several(properties)
    paths = [word(it, "properties") for it in given if isinstance(it, (str, os.PathLike))]
    functions = [it for it in given if not isinstance(it, (str, os.PathLike))]
    if functions and not all(isinstance(algorithm, type) for algorithm in algorithms):
        paths.append(packed(None, functions, files))
        functions = []
    names = ",".join(program(algorithm, functions, files) for algorithm in algorithms)
    return names, [f"--properties={path}" for path in paths]


def program(algorithm: object, properties: list[Any], files: Files) -> str:
    if isinstance(algorithm, type) and issubclass(algorithm, Node):
        return packed(algorithm, properties, files)
    if not isinstance(algorithm, (str, os.PathLike)):
        kinds = "a class that derives from jeton.Node, a file or a name from `jeton list`"
        raise TypeError(f"an algorithm is {kinds}, not {algorithm!r}")
    name = word(algorithm, "the algorithm")
    # Path("./ring.pl") drops the folder, by which the binary tells a file from a name.
    is_bare = isinstance(algorithm, os.PathLike) and not name.endswith(".py")
    return os.path.join(os.curdir, name) if is_bare else name


def packed(cls: type[Node] | None, properties: list[Any], files: Files) -> str:
    # Imported late, so that only those who give a class wait for cloudpickle.
    from .pack import pack

    return files.add(cls.__name__ if cls else "properties", ".py", pack(cls, properties))


def network(given: Any, files: Files) -> str:
    if is_graph(given):
        return files.add("graph", ".json", node_link(given).encode())
    if not isinstance(given, (str, os.PathLike)):
        raise TypeError(f'a network is text such as "ring:4", a file or a graph, not {given!r}')
    if isinstance(given, str) and "\n" in given:
        return files.add("network", "", given.encode())
    return word(given, "the network")


def is_graph(value: object) -> bool:
    return hasattr(value, "nodes") and hasattr(value, "edges")


def node_link(graph: Graph) -> str:
    named: dict[str, object] = {}
    for node in graph.nodes:
        if named.setdefault(str(node), node) is not node:
            raise Error(f"the graph's nodes {named[str(node)]!r} and {node!r} have the same name")
    # A link may hold 1.0 for the node 1, which is equal and is written otherwise.
    names = {node: name for name, node in named.items()}
    nodes = [attributes(data) | {"id": names[node]} for node, data in graph.nodes(data=True)]
    links = [
        attributes(data) | {"source": names[source], "target": names[target]}
        for source, target, data in graph.edges(data=True)
    ]
    return json.dumps({"nodes": nodes, "links": links}, default=plain)


def attributes(data: Mapping[Any, Any]) -> dict[str, Any]:
    """A weight, label or place is text or numbers. Anything else is left out."""
    kept = {str(key): value for key, value in data.items() if not isinstance(value, Iterable)}
    kept |= {str(key): value for key, value in data.items() if isinstance(value, str)}
    if isinstance(place := data.get("pos"), Iterable) and not isinstance(place, str):
        kept["pos"] = list(place)
    return kept


def plain(value: Any) -> object:
    """What JSON can hold of a value such as numpy's numbers or a `Decimal`."""
    if isinstance(value, Integral):
        return int(value)
    return float(value) if hasattr(value, "__float__") else str(value)
