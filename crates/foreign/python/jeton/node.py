"""What an algorithm in Python imports. Jeton supplies this module when it runs the file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Protocol

__all__ = ["NEXT", "PREVIOUS", "Context", "Node"]

NEXT = 0
"""On an oriented ring, the port to the successor."""
PREVIOUS = 1
"""On an oriented ring, the port to the predecessor."""


class Node:
    """One node. Its attributes are its state, and `__init__(self, ctx)` sets them first.

    A handler is a pure function of that state, its arguments and `ctx`. Each request of the
    problem has a handler too, such as `acquire(self, ctx)`.
    """

    problem: ClassVar[str]
    """What it solves, such as "election". The declarations below default to what suits that."""
    topology: ClassVar[str]
    """any, tree, grid, ring, oriented-ring, one-way-ring, star or complete."""
    initiators: ClassVar[str]
    """Who may start: any, one, first or none."""
    ending: ClassVar[str]
    """How a run ends: halts, falls-silent or forever."""
    knows: ClassVar[Collection[str]]
    """What `ctx` may be asked: n, rank, diameter, neighbours, weights, designated."""
    fifo: ClassVar[bool]
    """Whether it assumes that links keep order."""
    finite: ClassVar[bool]
    """Whether its states stay finite however many requests are made."""
    params: ClassVar[Mapping[str, str | float | bool]]
    """Its settings and their defaults, which `--param` changes."""

    def __init__(self, ctx: Context) -> None:
        """Set the state before any event. Only what never changes can be asked of `ctx`."""

    def start(self, ctx: Context) -> None:
        """An initiator wakes up by itself. A message may have arrived first."""

    def receive(self, port: int, message: Any, ctx: Context) -> None:
        """`message` arrives on `port`."""

    def timer(self, name: str, ctx: Context) -> None:
        """The timer that this node set under `name` runs out."""


class _Host(Protocol):
    def send(self, port: int, message: object) -> None: ...
    def act(self, effect: object) -> None: ...
    def choose(self, count: int) -> int: ...


class Context:
    """What a node knows that never changes, and all that a handler can do."""

    __slots__ = ("_host", "_place", "degree", "id", "is_initiator", "ports")

    _host: _Host
    _place: Mapping[str, Any]
    id: int
    degree: int
    ports: range
    is_initiator: bool

    def __init__(self, place: Mapping[str, Any], host: _Host) -> None:
        degree = place["degree"]
        values = (host, place, degree, place["id"], place["initiator"], range(degree))
        for name, value in zip(self.__slots__, values, strict=True):
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"ctx.{name} cannot be set; a node's state is an attribute of self")

    @property
    def params(self) -> Mapping[str, Any]:
        """The settings of the algorithm and its problem."""
        return MappingProxyType(self._place["params"])

    @property
    def n(self) -> int:
        """The number of nodes. Needs "n"."""
        return int(self._known("n", "n"))

    @property
    def rank(self) -> int:
        """This node's number, from 0 to n - 1. Needs "rank"."""
        return int(self._known("rank", "rank"))

    @property
    def diameter(self) -> int:
        """The network's diameter in hops. Needs "diameter"."""
        return int(self._known("diameter", "diameter"))

    @property
    def is_designated(self) -> bool:
        """Whether this is the first initiator listed. Needs "designated"."""
        return bool(self._known("designated", "designated"))

    def neighbour_id(self, port: int) -> int:
        """The id of the node behind `port`. Needs "neighbours"."""
        return int(self._known("neighbours", "neighbours")[self._own(port)])

    def neighbour_rank(self, port: int) -> int:
        """The rank of the node behind `port`. Needs "rank"."""
        return int(self._known("ranks", "rank")[self._own(port)])

    def port_to(self, rank: int) -> int:
        """The port that leads to the neighbour of this rank. Needs "rank"."""
        ranks: list[int] = self._known("ranks", "rank")
        if rank not in ranks:
            raise ValueError(f"no neighbour of this node has the rank {rank!r}")
        return ranks.index(rank)

    def weight(self, port: int) -> float:
        """The weight of the link at `port`. Needs "weights"."""
        return float(self._known("weights", "weights")[self._own(port)])

    def send(self, port: int, message: object) -> None:
        """Put a copy of `message` on the link at `port`."""
        self._host.send(self._own(port), message)

    def send_all(self, message: object, but: int | None = None) -> None:
        """Send `message` on every port other than `but`."""
        for port in self.ports:
            if port != but:
                self.send(port, message)

    def set_timer(self, name: str, delays: float) -> None:
        """Call `timer` once, after so many largest delays. A check fires it at any moment."""
        if not 0 <= delays < float("inf"):
            raise ValueError(f"a timer cannot wait for {delays!r}")
        self._host.act({"set_timer": (str(name), float(delays))})

    def cancel_timer(self, name: str) -> None:
        """Disarm the timer, if it is armed."""
        self._host.act({"cancel_timer": str(name)})

    def halt(self) -> None:
        """End this node once the handler returns. A message that comes later is a violation."""
        self._host.act("halt")

    def choose(self, count: int) -> int:
        """One of `range(count)`: seeded in a run, every one in a check."""
        if type(count) is not int or not 0 < count < 2**63:
            raise ValueError(f"choose({count!r}) needs a positive whole number of 63 bits")
        return self._host.choose(count)

    def elected(self, leader: int) -> None:
        """election: the node with this id is the leader."""
        self._indicate({"Elected": _whole(leader)})

    def joined(self, parent: int | None, children: Iterable[int]) -> None:
        """spanning-tree, minimum-tree: the ports to the parent (None at the root) and children."""
        parent = None if parent is None else self._own(parent)
        self._indicate({"parent": parent, "children": sorted(map(self._own, children))})

    def enter(self) -> None:
        """mutual-exclusion: answers `acquire`; the node is now in the critical section."""
        self._indicate("Enter")

    def accepted(self) -> None:
        """flow-control: answers `produce`; the producer may offer its next item."""
        self._indicate("Accepted")

    def stored(self) -> None:
        """flow-control: an item has arrived in this step, and entered the buffer."""
        self._indicate("Stored")

    def item(self, producer: int, item: int) -> None:
        """flow-control: answers `consume` with what the node of rank `producer` offered."""
        self._indicate({"Item": {"producer": _whole(producer), "item": _whole(item)}})

    def met(self, partner: int, item: int) -> None:
        """rendezvous: answers `meet` with the partner's rank and item."""
        self._indicate({"Met": {"partner": _whole(partner), "item": _whole(item)}})

    def deliver(self, sender: int, item: int) -> None:
        """order: hands over what the node of rank `sender` sent."""
        self._indicate({"Deliver": {"from": _whole(sender), "item": _whole(item)}})

    def apply(self, author: int, update: int) -> None:
        """replication: applies the update that the node of rank `author` asked for."""
        self._indicate({"Apply": {"author": _whole(author), "update": _whole(update)}})

    def work(self, work: int) -> None:
        """termination: hands the computation what a neighbour forwarded, which makes it active."""
        self._indicate({"Work": _whole(work)})

    def terminated(self) -> None:
        """termination: announces that the computation is over at every node."""
        self._indicate("Terminated")

    def _indicate(self, indication: object) -> None:
        self._host.act({"indicate": indication})

    def _own(self, port: int) -> int:
        if type(port) is not int or not 0 <= port < self.degree:
            raise ValueError(
                f"port {port!r} does not exist: this node has {self.degree}, numbered from 0"
            )
        return port

    def _known(self, key: str, fact: str) -> Any:
        if key not in self._place:
            raise LookupError(f'a node does not know this unless its class has knows = ["{fact}"]')
        return self._place[key]


def _whole(number: int) -> int:
    if type(number) is not int:
        raise TypeError(f"{number!r} is not a whole number")
    return number
