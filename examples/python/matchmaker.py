"""A matchmaker: the node of rank 0 hears every call, and pairs two that name each other."""

from typing import Any

from jeton import Context, Node


class Matchmaker(Node):
    problem = "rendezvous"

    def __init__(self, ctx: Context) -> None:
        self.calls: dict[int, tuple[list[int], int]] = {}

    def meet(self, partners: list[int], item: int, ctx: Context) -> None:
        if ctx.rank == 0:
            self.pair(0, partners, item, ctx)
        else:
            ctx.send(ctx.port_to(0), ("Call", partners, item))

    def receive(self, port: int, message: tuple[str, Any, int], ctx: Context) -> None:
        kind, named, item = message
        if kind == "Call":
            self.pair(ctx.neighbour_rank(port), named, item, ctx)
        else:
            ctx.met(named, item)

    def pair(self, caller: int, partners: list[int], item: int, ctx: Context) -> None:
        for other, (named, offered) in self.calls.items():
            if other in partners and caller in named:
                del self.calls[other]
                self.tell(caller, other, offered, ctx)
                self.tell(other, caller, item, ctx)
                return
        self.calls[caller] = (partners, item)

    def tell(self, caller: int, partner: int, item: int, ctx: Context) -> None:
        if caller == 0:
            ctx.met(partner, item)
        else:
            ctx.send(ctx.port_to(caller), ("Met", partner, item))
