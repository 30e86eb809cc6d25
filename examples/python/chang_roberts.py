"""Chang-Roberts: ids travel round a one-way ring, and only the largest comes home.

jeton check examples/python/chang_roberts.py ring:5 --ids all --initiators any
"""

from typing import NamedTuple

from jeton import NEXT, Context, Node


class Elect(NamedTuple):
    candidate: int


class Fin(NamedTuple):
    leader: int


class ChangRoberts(Node):
    problem = "election"
    topology = "one-way-ring"
    fifo = True
    ending = "halts"
    params = {"winner": "largest"}

    def __init__(self, ctx: Context) -> None:
        self.status = "passive"

    def start(self, ctx: Context) -> None:
        if self.status == "passive":
            self.status = "candidate"
            ctx.send(NEXT, Elect(ctx.id))

    def receive(self, port: int, message: Elect | Fin, ctx: Context) -> None:
        match message:
            case Elect(candidate) if candidate > ctx.id:
                self.status = "beaten"
                ctx.send(NEXT, message)
            case Elect(candidate) if candidate == ctx.id:
                self.status = "leader"
                ctx.send(NEXT, Fin(ctx.id))
            case Elect():
                # Whoever swallows an id must stand in its place, or the ring could fall silent.
                self.start(ctx)
            case Fin(leader):
                if leader != ctx.id:
                    self.status = "beaten"
                    ctx.send(NEXT, message)
                ctx.elected(leader)
                ctx.halt()
