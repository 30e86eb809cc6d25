"""Ricart and Agrawala: ask everyone, and answer at once unless your own request is older."""

from jeton import Context, Node


class RicartAgrawala(Node):
    problem = "mutual-exclusion"
    topology = "complete"

    def __init__(self, ctx: Context) -> None:
        self.clock = 0
        self.stamp: int | None = None
        self.missing = 0
        self.deferred: set[int] = set()

    def acquire(self, ctx: Context) -> None:
        self.clock += 1
        self.stamp, self.missing = self.clock, ctx.degree
        ctx.send_all(("Request", self.stamp, ctx.rank))
        if self.missing == 0:
            ctx.enter()

    def release(self, ctx: Context) -> None:
        for port in sorted(self.deferred):
            ctx.send(port, "Reply")
        self.stamp, self.deferred = None, set()

    def receive(self, port: int, message: str | tuple[str, int, int], ctx: Context) -> None:
        if isinstance(message, str):
            self.missing -= 1
            if self.missing == 0:
                ctx.enter()
            return
        _, stamp, rank = message
        self.clock = max(self.clock, stamp)
        if self.stamp is not None and (self.stamp, ctx.rank) < (stamp, rank):
            self.deferred.add(port)
        else:
            ctx.send(port, "Reply")
