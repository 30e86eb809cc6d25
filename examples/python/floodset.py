"""FloodSet (Lynch 1996): all tell all that they know for n rounds, and decide the least value.

At most n - 1 nodes crash, so in some round none does. After it the living know the same values.
"""

from jeton import Context, Node


class FloodSet(Node):
    problem = "consensus"
    timing = "rounds"
    ending = "halts"

    def __init__(self, ctx: Context) -> None:
        self.least = ctx.id

    def round(self, number: int, inbox: list[tuple[int, int]], ctx: Context) -> None:
        if number == 0:
            ctx.propose(ctx.id)
        # Only the least value is decided, so it stands for the whole set.
        self.least = min([self.least, *(value for _, value in inbox)])
        if number < ctx.n:
            ctx.send_all(self.least)
        else:
            ctx.decide(self.least)
            ctx.halt()
