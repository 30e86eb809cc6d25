"""Uniform broadcast by majority, with its own properties: the first node broadcasts one item."""

from jeton import Context, Node, World, always, eventually_always


class Uniform(Node):
    topology = "complete"
    initiators = "first"
    knows = ["n", "rank"]

    def __init__(self, ctx: Context) -> None:
        self.holders: frozenset[int] = frozenset()
        self.deliveries = 0

    def start(self, ctx: Context) -> None:
        self.take(ctx.rank, ctx)

    def receive(self, port: int, message: str, ctx: Context) -> None:
        self.take(ctx.neighbour_rank(port), ctx)

    def take(self, holder: int, ctx: Context) -> None:
        if not self.holders:
            ctx.send_all("Item")
        self.holders |= {ctx.rank, holder}
        if len(self.holders) > ctx.n // 2 and not self.deliveries:
            self.deliveries += 1


@always
def integrity(world: World) -> bool:
    """No node delivers twice, or before the item is broadcast."""
    return all(node.deliveries <= bool(world.nodes[0].holders) for node in world.nodes)


@eventually_always
def validity(world: World) -> bool:
    """A sender that lives delivers its item."""
    return 0 not in world.alive or world.nodes[0].deliveries > 0


@eventually_always
def uniform_agreement(world: World) -> bool:
    """What any node has delivered, even a dead one, every living node delivers."""
    is_owed = any(node.deliveries for node in world.nodes)
    return not is_owed or all(world.nodes[rank].deliveries for rank in world.alive)
