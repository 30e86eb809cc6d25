"""Rank 0 gives out the tickets of examples/exercises/tickets.py, which defines `take`."""

from jeton import Context, Node


class TicketServer(Node):
    topology = "star"

    def __init__(self, ctx: Context) -> None:
        self.issued = 0

    def take(self, ctx: Context) -> None:
        ctx.send(ctx.port_to(0), ("Take", 0))

    def receive(self, port: int, message: tuple[str, int], ctx: Context) -> None:
        kind, number = message
        if kind == "Take":
            self.issued += 1
            ctx.send(port, ("Ticket", self.issued))
        else:
            ctx.output("ticket", number)
