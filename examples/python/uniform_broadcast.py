"""Uniform reliable broadcast: relay the first copy to all, and deliver once a majority holds it.

One of that majority lives, and its copies reach every living node.
"""

from jeton import Context, Node

Item = tuple[int, int]


class UniformBroadcast(Node):
    problem = "reliable-broadcast"
    params = {"uniform": True}

    def __init__(self, ctx: Context) -> None:
        self.copies: dict[Item, int] = {}

    def broadcast(self, item: int, ctx: Context) -> None:
        self.relay((ctx.rank, item), ctx)

    def receive(self, port: int, message: Item, ctx: Context) -> None:
        if message not in self.copies:
            self.relay(message, ctx)
        self.count(message, ctx)

    def relay(self, item: Item, ctx: Context) -> None:
        ctx.send_all(item)
        self.count(item, ctx)

    def count(self, item: Item, ctx: Context) -> None:
        self.copies[item] = self.copies.get(item, 0) + 1
        if self.copies[item] == ctx.n // 2 + 1:
            ctx.deliver(*item)
