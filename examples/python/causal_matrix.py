"""Causal delivery by a matrix that counts the messages known to be sent between each pair."""

from jeton import Context, Node

Matrix = list[list[int]]


class CausalMatrix(Node):
    problem = "order"

    def __init__(self, ctx: Context) -> None:
        self.sent: Matrix = [[0] * ctx.n for _ in range(ctx.n)]
        self.delivered = [0] * ctx.n
        self.early: list[tuple[int, int, Matrix]] = []

    def send(self, to: int, item: int, ctx: Context) -> None:
        ctx.send(ctx.port_to(to), ("Data", item, self.sent))
        self.sent[ctx.rank][to] += 1

    def receive(self, port: int, message: tuple[str, int, Matrix], ctx: Context) -> None:
        self.early = sorted([*self.early, (ctx.neighbour_rank(port), *message[1:])])
        while ready := next((m for m in self.early if self.may_deliver(m[2], ctx)), None):
            self.early.remove(ready)
            sender, item, stamp = ready
            ctx.deliver(sender, item)
            self.delivered[sender] += 1
            stamp[sender][ctx.rank] += 1
            self.sent = [list(map(max, *rows)) for rows in zip(self.sent, stamp, strict=True)]

    def may_deliver(self, stamp: Matrix, ctx: Context) -> bool:
        return all(row[ctx.rank] <= count for row, count in zip(stamp, self.delivered, strict=True))
