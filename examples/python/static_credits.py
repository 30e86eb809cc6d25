"""Static credits: each producer owns a share of the consumer's cells."""

from collections import deque

from jeton import Context, Node


class StaticCredits(Node):
    problem = "flow-control"

    def __init__(self, ctx: Context) -> None:
        self.credits = ctx.params.get("buffer", ctx.n) // (ctx.n - 1)
        self.offered: int | None = None
        self.buffer: deque[tuple[int, int]] = deque()
        self.hungry = False

    def produce(self, item: int, ctx: Context) -> None:
        self.offered = item
        self.proceed(ctx)

    def consume(self, ctx: Context) -> None:
        self.hungry = True
        self.proceed(ctx)

    def receive(self, port: int, message: str | tuple[str, int], ctx: Context) -> None:
        if isinstance(message, str):
            self.credits += 1
        else:
            self.buffer.append((port, message[1]))
            ctx.stored()
        self.proceed(ctx)

    def proceed(self, ctx: Context) -> None:
        if self.offered is not None and self.credits > 0:
            ctx.send(ctx.port_to(0), ("Item", self.offered))
            ctx.accepted()
            self.offered, self.credits = None, self.credits - 1
        if self.hungry and self.buffer:
            port, item = self.buffer.popleft()
            ctx.item(ctx.neighbour_rank(port), item)
            ctx.send(port, "Credit")
            self.hungry = False
