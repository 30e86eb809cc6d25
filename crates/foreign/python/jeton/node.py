"""What an algorithm in Python imports. Jeton supplies this module when it runs the file."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

__all__ = [
    "NEXT",
    "PREVIOUS",
    "Client",
    "Context",
    "Node",
    "World",
    "always",
    "always_eventually",
    "eventually",
    "eventually_always",
    "leads_to",
    "reachable",
    "request",
]

NEXT = 0
"""On an oriented ring, the port to the successor."""
PREVIOUS = 1
"""On an oriented ring, the port to the predecessor."""
_OWN_PORT = 2**32 - 2


class Node:
    """One node. Its attributes are its state, and `__init__(self, ctx)` sets them first.

    A handler is a pure function of that state, its arguments and `ctx`. Each request of the
    problem has a handler too, such as `acquire(self, ctx)`. So have a restart, a round and a
    failure detector: `recover(self, ctx)`, `round(self, number, inbox, ctx)`,
    `suspect(self, port, ctx)` and `restore(self, port, ctx)`.
    """

    problem: ClassVar[str]
    """What it solves, if anything, such as "election". The other defaults suit that."""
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
    durable: ClassVar[Collection[str]]
    """The attributes that survive a restart."""
    timing: ClassVar[str]
    """What it assumes of time: asynchronous, bounded or rounds."""
    period: ClassVar[int]
    """The numbers of rounds count modulo this."""
    detector: ClassVar[str]
    """Its failure detector: perfect or eventually-perfect."""
    tolerates_crashes: ClassVar[bool]
    """Whether `jeton node` goes on when a neighbour is lost."""

    def __init__(self, ctx: Context) -> None:
        """Set the state before any event. It may read `ctx`, choose and assume, but not act."""

    def start(self, ctx: Context) -> None:
        """An initiator wakes up by itself. A message may have arrived first."""

    def receive(self, port: int, message: Any, ctx: Context) -> None:
        """`message` arrives on `port`."""

    def timer(self, name: str, ctx: Context) -> None:
        """The timer that this node set under `name` runs out."""


class _Host(Protocol):
    def send(self, port: int, message: object) -> None: ...
    def act(self, effect: object) -> None: ...
    def choose(self, kind: str, count: int) -> int: ...
    def output(self, name: str, value: object) -> None: ...
    def fail_assumption(self) -> None: ...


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

    @property
    def own_port(self) -> int:
        """The link from this node to itself, which is not among its `ports`."""
        return _OWN_PORT

    def neighbour_id(self, port: int) -> int:
        """The id of the node behind `port`. Needs "neighbours"."""
        if port == _OWN_PORT:
            return self.id
        return int(self._known("neighbours", "neighbours")[self._own(port)])

    def neighbour_rank(self, port: int) -> int:
        """The rank of the node behind `port`. Needs "rank"."""
        if port == _OWN_PORT:
            return self.rank
        return int(self._known("ranks", "rank")[self._own(port)])

    def port_to(self, rank: int) -> int:
        """The port that leads to the neighbour of this rank, or to itself. Needs "rank"."""
        if rank == self.rank:
            return _OWN_PORT
        ranks: list[int] = self._known("ranks", "rank")
        if rank not in ranks:
            raise ValueError(f"no neighbour of this node has the rank {rank!r}")
        return ranks.index(rank)

    def weight(self, port: int) -> float:
        """The weight of the link at `port`. Needs "weights"."""
        return float(self._known("weights", "weights")[self._own(port)])

    def send(self, port: int, message: object) -> None:
        """Put a copy of `message` on the link at `port`."""
        self._host.send(_OWN_PORT if port == _OWN_PORT else self._own(port), message)

    def send_all(self, message: object, but: int | None = None) -> None:
        """Send `message` on every port other than `but`."""
        for port in self.ports:
            if port != but:
                self.send(port, message)

    def set_timer(self, name: str, delays: float) -> None:
        """Call `timer` once, after so many largest delays; at any moment if asynchronous."""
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
        return self._draw("choose", count)

    def coin(self, count: int) -> int:
        """A fair draw from `range(count)`. A check judges liveness with probability 1."""
        return self._draw("coin", count)

    def output(self, name: str, value: object = None) -> None:
        """Give a copy of `value` to the properties that read `world.outputs(name)`."""
        if not isinstance(name, str):
            raise TypeError(f'an output has a name, as in ctx.output("decide", {name!r})')
        self._host.output(name, value)

    def assume(self, condition: object) -> None:
        """Bound a model: a check does not take this step unless `condition` is true."""
        if not condition:
            self._host.fail_assumption()

    def elected(self, leader: int) -> None:
        """election, repeated-election: the node with this id is the leader."""
        self._indicate({"Elected": _whole(leader)})

    def won(self) -> None:
        """anonymous-election: this node is the leader."""
        self._indicate("Won")

    def propose(self, value: int) -> None:
        """consensus: this value, from 0 up, may be decided."""
        self._indicate({"Propose": _whole(value)})

    def decide(self, value: int) -> None:
        """consensus: this node decides. It may repeat itself, as after a restart."""
        self._indicate({"Decide": _whole(value)})

    def vote(self, yes: bool) -> None:
        """atomic-commit: whether this node is able to commit."""
        self._indicate({"Vote": yes == 1 if yes in (0, 1) else repr(yes)})

    def commit(self) -> None:
        """atomic-commit: this node decides to commit."""
        self._indicate("Commit")

    def abort(self) -> None:
        """atomic-commit: this node decides to abort."""
        self._indicate("Abort")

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
        """order, reliable-broadcast: hands over what the node of rank `sender` sent."""
        self._indicate({"Deliver": {"from": _whole(sender), "item": _whole(item)}})

    def apply(self, author: int, update: int) -> None:
        """replication: applies the update that the node of rank `author` asked for."""
        self._indicate({"Apply": {"author": _whole(author), "update": _whole(update)}})

    def read(self, value: int) -> None:
        """register: answers `read` with the latest value written, or 0."""
        self._indicate({"Read": _whole(value)})

    def written(self) -> None:
        """register: answers `write`."""
        self._indicate("Written")

    def lead(self, term: int) -> None:
        """replicated-log: this node leads `term`, and takes commands."""
        self._indicate({"Lead": _whole(term)})

    def follow(self) -> None:
        """replicated-log: it no longer leads."""
        self._indicate("Follow")

    def committed(self, index: int, command: int) -> None:
        """replicated-log: the entry at `index`, counted from 1, is committed."""
        self._indicate({"Commit": {"index": _whole(index), "command": _whole(command)}})

    def work(self, work: int) -> None:
        """termination, snapshot: hands the computation what a neighbour forwarded."""
        self._indicate({"Work": _whole(work)})

    def terminated(self) -> None:
        """termination: announces that the computation is over at every node."""
        self._indicate("Terminated")

    def recorded_state(self) -> None:
        """snapshot: this node records the state of its computation now."""
        self._indicate("State")

    def recorded_link(self, port: int, messages: int) -> None:
        """snapshot: so many messages were on their way to `port` at the cut."""
        self._indicate({"Link": {"port": self._own(port), "messages": _whole(messages)}})

    def reached(self, distance: float, parent: int | None) -> None:
        """shortest-paths: the best distance so far, and its port; None at the initiator."""
        parent = None if parent is None else self._own(parent)
        self._indicate({"distance": _finite(distance), "parent": parent})

    def learnt(self, value: int) -> None:
        """broadcast, extremum: the initiator's id, or the extremum."""
        self._indicate({"Value": _whole(value)})

    def _draw(self, kind: str, count: int) -> int:
        if type(count) is not int or not 0 < count < 2**63:
            raise ValueError(f"{kind}({count!r}) needs a positive whole number of 63 bits")
        return self._host.choose(kind, count)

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


class World(Protocol):
    """A global state, which a property reads and must not change. Lists are by rank."""

    @property
    def n(self) -> int:
        """The number of nodes."""

    @property
    def ids(self) -> Sequence[int]:
        """Each node's id."""

    @property
    def params(self) -> Mapping[str, Any]:
        """The settings of the algorithm and its problem."""

    @property
    def nodes(self) -> Sequence[Any]:
        """Each node's attributes, as in `world.nodes[0].term`. A dead node shows its last state."""

    @property
    def alive(self) -> Sequence[int]:
        """The ranks of the nodes that are up, halted ones included."""

    @property
    def in_transit(self) -> Sequence[tuple[int, int, Any]]:
        """The sender, the receiver and the contents of each message on its way."""

    def neighbours(self, rank: int) -> Sequence[int]:
        """The ranks of this node's neighbours, in port order."""

    def outputs(self, name: str) -> Sequence[Sequence[Any]]:
        """For each node, the values that it gave to `ctx.output(name, ..)`."""

    def history(self, name: str) -> Sequence[tuple[int, Any]]:
        """Those outputs with their ranks, in the order made. It multiplies a check's states."""

    def timeline(self, *names: str) -> Sequence[tuple[int, str, Any]]:
        """The same for several names at once: the rank, the name and the value of each."""


class Client(NamedTuple):
    """The application at one node, as a `@request` sees it."""

    rank: int
    n: int
    params: Mapping[str, Any]
    number: int
    """How many requests it has made, apart from those that were due."""
    last: str | None
    """The name of its latest request, unless its node has crashed since."""


_Condition = TypeVar("_Condition", bound=Callable[[World], object])
_NodeCondition = TypeVar("_NodeCondition", bound=Callable[[World, int], object])
_Offer = TypeVar("_Offer", bound=Callable[[Client], object])


class _Decorator:
    """One use of a decorator. Each is listed, so that none is lost to a later one of its name."""

    uses: ClassVar[list[_Decorator]] = []

    def __init__(self, form: str, **settings: Any) -> None:
        self.form, self.settings = form, settings
        self.function: Any = None
        self.uses.append(self)

    def __call__(self, function: Any) -> Any:
        use = self if self.function is None else _Decorator(self.form, **self.settings)
        use.function = function
        # A copy of the function, as a notebook sends to Jeton, keeps this.
        function.__jeton__ = (*getattr(function, "__jeton__", ()), (self.form, self.settings))
        return function


def always(condition: _Condition) -> _Condition:
    """A property: `condition(world)` is true in every state."""
    _Decorator("always")(condition)
    return condition


def eventually(condition: _Condition) -> _Condition:
    """A property: `condition(world)` is true at some point of every fair run."""
    _Decorator("eventually")(condition)
    return condition


def always_eventually(condition: _Condition) -> _Condition:
    """A property: `condition(world)` is true again and again in every fair run."""
    _Decorator("always_eventually")(condition)
    return condition


def eventually_always(condition: _Condition) -> _Condition:
    """A property: `condition(world)` is true from some point on in every fair run."""
    _Decorator("eventually_always")(condition)
    return condition


def reachable(condition: _Condition) -> _Condition:
    """A property: `condition(world)` is true in some state of some run."""
    _Decorator("reachable")(condition)
    return condition


def leads_to(premise: Callable[[World, int], object]) -> Callable[[_NodeCondition], _NodeCondition]:
    """A property of each node: once `premise(world, rank)` is true, the function below is true
    then or later, unless the node crashes."""
    return _Decorator("leads_to", premise=premise)


def request(*, answer: str | None = None, due: bool = False) -> Callable[[_Offer], _Offer]:
    """A request that each node's application may make. The function below takes a `Client`, and
    lists the values that it may pass now, or says whether it may ask now if there is no value.

    The application then waits until its node outputs `answer`. A request that is `due` must be
    made in the end, and does not count against `--requests`.
    """
    return _Decorator("request", answer=answer, due=due)


def _finite(number: float) -> float:
    if not abs(number) < float("inf"):
        raise ValueError(f"{number!r} is not a finite number")
    return float(number)


def _whole(number: int) -> int:
    if type(number) is not int:
        raise TypeError(f"{number!r} is not a whole number")
    return number
