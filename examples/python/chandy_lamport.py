"""Chandy and Lamport's snapshot: on each FIFO link, a marker parts what was sent before the cut
from what was sent after it."""

from jeton import Context, Node


class ChandyLamport(Node):
    problem = "snapshot"
    fifo = True

    def __init__(self, ctx: Context) -> None:
        self.has_recorded = False
        self.crossing = [0] * ctx.degree

    def start(self, ctx: Context) -> None:
        ctx.set_timer("begin", 1)

    def timer(self, name: str, ctx: Context) -> None:
        self.record(ctx)

    def forward(self, port: int, work: int, ctx: Context) -> None:
        ctx.send(port, ("Work", work))

    def receive(self, port: int, message: str | tuple[str, int], ctx: Context) -> None:
        if isinstance(message, str):
            self.record(ctx)
            ctx.recorded_link(port, self.crossing[port])
        else:
            self.crossing[port] += self.has_recorded
            ctx.work(message[1])

    def record(self, ctx: Context) -> None:
        if not self.has_recorded:
            self.has_recorded = True
            ctx.recorded_state()
            ctx.send_all("Marker")
