"""Two-phase commit (Gray 1978). Rank 0 coordinates, and every node votes as it likes.

The coordinator keeps its decision on disk, and after a restart aborts what it had not decided.
If it stays down, a node that voted yes waits for ever:

    jeton check two_phase_commit.py star:3 --restarts 1    # holds
    jeton check two_phase_commit.py star:3 --crashes 1     # all_decide is violated
"""

from jeton import Context, Node, World, always, eventually_always, reachable

COORDINATOR = 0


class TwoPhaseCommit(Node):
    topology = "star"
    initiators = "first"
    knows = ["rank"]
    detector = "perfect"
    durable = ["vote", "decision"]

    def __init__(self, ctx: Context) -> None:
        self.vote: bool | None = None
        self.decision: str | None = None
        self.ready: set[int] = set()

    def start(self, ctx: Context) -> None:
        if self.cast_vote(ctx):
            ctx.send_all("Prepare")
        else:
            self.decide("Abort", ctx)

    def receive(self, port: int, message: str, ctx: Context) -> None:
        if message == "Prepare":
            ctx.send(port, "Yes" if self.cast_vote(ctx) else "No")
        elif ctx.rank != COORDINATOR:
            self.decide(message, ctx)
        elif self.decision:
            ctx.send(port, self.decision)
        elif message == "Yes":
            self.ready.add(port)
            if len(self.ready) == ctx.degree:
                self.decide("Commit", ctx)
        else:
            self.decide("Abort", ctx)

    def suspect(self, port: int, ctx: Context) -> None:
        # A node that has voted yes must not decide alone: the others may have committed.
        if ctx.rank == COORDINATOR or not self.vote:
            self.decide("Abort", ctx)

    def recover(self, ctx: Context) -> None:
        if ctx.rank != COORDINATOR:
            ctx.send(0, "Inquire")
        elif self.decision:
            ctx.send_all(self.decision)
        else:
            self.decide("Abort", ctx)

    def cast_vote(self, ctx: Context) -> bool:
        if self.vote is None:
            self.vote = not self.decision and ctx.choose(2) == 1
        return self.vote

    def decide(self, decision: str, ctx: Context) -> None:
        if not self.decision:
            self.decision = decision
            ctx.output("decide", decision)
            if ctx.rank == COORDINATOR:
                ctx.send_all(decision)


def decisions(world: World) -> set[str]:
    return {decision for made in world.outputs("decide") for decision in made}


@always
def agreement(world: World) -> bool:
    """No node commits while another aborts."""
    return len(decisions(world)) <= 1


@always
def validity(world: World) -> bool:
    """A node commits only if all have voted yes."""
    return "Commit" not in decisions(world) or all(node.vote for node in world.nodes)


@eventually_always
def all_decide(world: World) -> bool:
    """Every node that is up decides in the end."""
    return all(world.outputs("decide")[rank] for rank in world.alive)


@reachable
def can_commit(world: World) -> bool:
    """Always aborting is no solution."""
    return "Commit" in decisions(world)
