"""Peterson's election: an active node keeps the id before it only if that is a local maximum.

Source: Peterson, ACM TOPLAS 4(4), 1982.
Assumes: a one-way ring, distinct ids, FIFO links, any initiators.
Cost: at least half of the active nodes retire in each round of 2n messages.
"""

from dataclasses import dataclass
from enum import Enum, auto

from jeton import NEXT, Context, Node


@dataclass(frozen=True)
class First:
    """The id that the nearest active node upstream stands for."""

    id: int


@dataclass(frozen=True)
class Second:
    """The id that the active node before that one stands for."""

    id: int


@dataclass(frozen=True)
class Winner:
    id: int


class Role(Enum):
    ASLEEP = auto()
    ACTIVE = auto()
    RELAY = auto()
    ANNOUNCING = auto()


class Peterson(Node):
    problem = "election"
    topology = "one-way-ring"
    ending = "halts"
    fifo = True
    params = {"winner": "largest"}

    def __init__(self, ctx: Context) -> None:
        self.role = Role.ASLEEP
        self.champion = ctx.id
        self.nearest = 0

    def start(self, ctx: Context) -> None:
        if self.role is Role.ASLEEP:
            self.role = Role.ACTIVE
            ctx.send(NEXT, First(self.champion))

    def receive(self, port: int, message: First | Second | Winner, ctx: Context) -> None:
        # A message wakes a sleeper, whose own id may be the largest.
        self.start(ctx)
        match message:
            case Winner(leader):
                if self.role is not Role.ANNOUNCING:
                    ctx.send(NEXT, message)
                ctx.elected(leader)
                ctx.halt()
            case _ if self.role is Role.RELAY:
                ctx.send(NEXT, message)
            case First(nearest) if nearest == self.champion:
                self.role = Role.ANNOUNCING
                ctx.send(NEXT, Winner(nearest))
            case First(nearest):
                self.nearest = nearest
                ctx.send(NEXT, Second(nearest))
            case Second(further) if self.nearest > max(self.champion, further):
                self.champion = self.nearest
                ctx.send(NEXT, First(self.champion))
            case Second():
                self.role = Role.RELAY
