"""Single-decree Paxos, as the peers' model `paxos` has it, with an invariant and a liveness goal.

Every node accepts and learns, and the first `proposers` take turns to own the ballots.
"""

from typing import Any, NamedTuple

from jeton import Context, Node, World, always, eventually


class Proposal(NamedTuple):
    ballot: int = 0
    value: int = 0


class Attempt(NamedTuple):
    """A proposer's current phase, the ranks that have answered in it, and their best proposal."""

    phase: str
    voters: frozenset[int]
    best: Proposal = Proposal()


class Paxos(Node):
    topology = "complete"
    knows = ["n", "rank"]
    params = {"proposers": 2, "ballots": 3}
    durable = ["promised", "accepted", "decided"]

    def __init__(self, ctx: Context) -> None:
        self.promised, self.accepted, self.decided = 0, Proposal(), 0
        self.attempt: Attempt | None = None

    def start(self, ctx: Context) -> None:
        # The peers have no start, so it stands for the first timeout, and adds no state.
        if not self.promised and not self.decided:
            self.timer("retry", ctx)

    def recover(self, ctx: Context) -> None:
        self.keep_timer(ctx)

    def timer(self, name: str, ctx: Context) -> None:
        self.promised = self.ballots_left(ctx)[0]
        self.attempt = Attempt("Promise", frozenset([ctx.rank]), self.accepted)
        ctx.send_all(("Prepare", self.promised, None))
        self.keep_timer(ctx)

    def receive(self, port: int, message: tuple[str, int, Any], ctx: Context) -> None:
        kind, ballot, content = message
        if self.decided:
            return
        before = self.promised
        if kind == "Decided":
            self.attempt, self.decided = None, content
        elif kind == "Prepare" and ballot > self.promised:
            self.attempt, self.promised = None, ballot
            ctx.send(port, ("Promise", ballot, self.accepted))
        elif kind == "Accept" and ballot >= self.promised:
            self.attempt, self.promised, self.accepted = None, ballot, Proposal(ballot, content)
            ctx.send(port, ("Accepted", ballot, Proposal()))
        elif self.attempt and kind == self.attempt.phase and ballot == self.promised:
            voters = self.attempt.voters | {ctx.neighbour_rank(port)}
            self.advance(Attempt(kind, voters, max(self.attempt.best, content)), ctx)
        if self.decided or self.promised != before:
            self.keep_timer(ctx)

    def advance(self, attempt: Attempt, ctx: Context) -> None:
        if len(attempt.voters) <= ctx.n // 2:
            self.attempt = attempt
        elif attempt.phase == "Promise":
            self.accepted = Proposal(self.promised, attempt.best.value or ctx.rank + 1)
            self.attempt = Attempt("Accepted", frozenset([ctx.rank]))
            ctx.send_all(("Accept", *self.accepted))
        else:
            self.attempt, self.decided = None, self.accepted.value
            ctx.send_all(("Decided", 0, self.decided))

    def ballots_left(self, ctx: Context) -> list[int]:
        later = range(self.promised + 1, ctx.params["ballots"] + 1)
        return [ballot for ballot in later if (ballot - 1) % ctx.params["proposers"] == ctx.rank]

    def keep_timer(self, ctx: Context) -> None:
        if self.decided or not self.ballots_left(ctx):
            ctx.cancel_timer("retry")
        elif self.promised:
            ctx.set_timer("retry", 10)


@always
def agreement(world: World) -> bool:
    """No two nodes decide differently."""
    return len({node.decided for node in world.nodes if node.decided}) <= 1


@eventually
def all_decide(world: World) -> bool:
    """Every node decides."""
    return all(node.decided for node in world.nodes)
