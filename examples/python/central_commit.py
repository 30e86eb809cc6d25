"""Atomic commit in two phases: every node sends its vote to rank 0, which decides for all.

A node that restarts votes again, and so learns the decision. Rank 0 aborts what it had not decided.
"""

from jeton import Context, Node

COORDINATOR = 0


class CentralCommit(Node):
    problem = "atomic-commit"
    durable = ["decision"]
    params = {"against": 0}

    def __init__(self, ctx: Context) -> None:
        self.decision: str | None = None
        self.ready: set[int] = set()

    def start(self, ctx: Context) -> None:
        is_able = ctx.rank < ctx.n - ctx.params["against"]
        ctx.vote(is_able)
        ctx.send(ctx.port_to(COORDINATOR), "Yes" if is_able else "No")

    def receive(self, port: int, message: str, ctx: Context) -> None:
        if message in ("Commit", "Abort"):
            self.decide(message, ctx)
        elif self.decision:
            ctx.send(port, self.decision)
        elif message == "No":
            self.decide("Abort", ctx)
        else:
            self.ready.add(port)
            if len(self.ready) == ctx.n:
                self.decide("Commit", ctx)

    def recover(self, ctx: Context) -> None:
        if ctx.rank != COORDINATOR:
            self.start(ctx)
        elif self.decision:
            ctx.send_all(self.decision)
        else:
            self.decide("Abort", ctx)

    def decide(self, decision: str, ctx: Context) -> None:
        if self.decision:
            return
        self.decision = decision
        if decision == "Commit":
            ctx.commit()
        else:
            ctx.abort()
        if ctx.rank == COORDINATOR:
            ctx.send_all(decision)
