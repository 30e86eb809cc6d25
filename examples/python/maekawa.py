"""Maekawa's voting (1985) without its cure for deadlock, which `jeton check` finds on complete:3.

Nodes stand in a grid, and a node's quorum is its row and its column, itself included. Any two
quorums meet, and a node lends its one vote to one node at a time, so two are never inside. But
two nodes can each hold a vote that the other needs.
"""

from math import isqrt

from jeton import Context, Node, World, always, leads_to


def quorum(rank: int, n: int) -> list[int]:
    side = isqrt(n - 1) + 1
    row, column = divmod(rank, side)
    return [other for other in range(n) if other // side == row or other % side == column]


class Maekawa(Node):
    problem = "mutual-exclusion"
    topology = "complete"
    fifo = True
    finite = True

    def __init__(self, ctx: Context) -> None:
        self.missing = 0
        # The ports of those who have asked for this node's vote. The first one has it.
        self.queue: list[int] = []

    def acquire(self, ctx: Context) -> None:
        self.missing = len(quorum(ctx.rank, ctx.n))
        self.tell_quorum("Request", ctx)

    def release(self, ctx: Context) -> None:
        self.tell_quorum("Release", ctx)

    def receive(self, port: int, message: str, ctx: Context) -> None:
        if message == "Request":
            self.queue.append(port)
            if len(self.queue) == 1:
                ctx.send(port, "Vote")
        elif message == "Release":
            self.queue.pop(0)
            if self.queue:
                ctx.send(self.queue[0], "Vote")
        else:
            self.missing -= 1
            if self.missing == 0:
                ctx.enter()

    def tell_quorum(self, message: str, ctx: Context) -> None:
        for rank in quorum(ctx.rank, ctx.n):
            ctx.send(ctx.port_to(rank), message)


@always
def one_vote_each(world: World) -> bool:
    """No node has two votes on their way."""
    voters = [sender for sender, _, message in world.in_transit if message == "Vote"]
    return len(voters) == len(set(voters))


@leads_to(lambda world, rank: world.nodes[rank].missing > 0)
def votes_arrive(world: World, rank: int) -> bool:
    """A node that lacks votes gets them all."""
    return bool(world.nodes[rank].missing == 0)
