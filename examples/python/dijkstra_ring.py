"""Dijkstra's self-stabilising ring: rank 0 counts up when its value comes back, and the others
copy. With n values it comes to one that is nowhere else, and that one wipes out all the others."""

from jeton import NEXT, Context, Node


class DijkstraRing(Node):
    problem = "self-stabilisation"
    topology = "one-way-ring"
    fifo = True

    def __init__(self, ctx: Context) -> None:
        self.value = ctx.choose(ctx.n)
        self.has_begun = False

    def start(self, ctx: Context) -> None:
        if not self.has_begun:
            self.has_begun = True
            ctx.send(NEXT, self.value)

    def receive(self, port: int, message: int, ctx: Context) -> None:
        self.start(ctx)
        if ctx.rank == 0 and message == self.value:
            self.value = (self.value + 1) % ctx.n
        elif ctx.rank > 0 and message != self.value:
            self.value = message
        else:
            return
        ctx.send(NEXT, self.value)
