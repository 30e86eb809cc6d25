"""The bully election (Garcia-Molina 1982): a node leads if no larger id answers its call in time.

A message takes at most one delay, so an answer comes within two, and a silence of three is a crash.
"""

from jeton import Context, Node


class Bully(Node):
    problem = "repeated-election"
    topology = "complete"
    knows = ["neighbours"]
    timing = "bounded"

    def __init__(self, ctx: Context) -> None:
        self.awaited: str | None = None

    def start(self, ctx: Context) -> None:
        larger = [port for port in ctx.ports if ctx.neighbour_id(port) > ctx.id]
        if not larger:
            self.win(ctx)
        elif self.awaited is None:
            for port in larger:
                ctx.send(port, "Election")
            self.wait("Answer", 3, ctx)

    def receive(self, port: int, message: str, ctx: Context) -> None:
        if message == "Election":
            ctx.send(port, "Answer")
            self.start(ctx)
        elif message == "Coordinator":
            self.awaited = None
            ctx.cancel_timer("patience")
            ctx.elected(ctx.neighbour_id(port))
        elif self.awaited == "Answer":
            self.wait("Coordinator", 5, ctx)

    def timer(self, name: str, ctx: Context) -> None:
        missed, self.awaited = self.awaited, None
        if missed == "Answer":
            self.win(ctx)
        else:
            self.start(ctx)

    def wait(self, message: str, delays: int, ctx: Context) -> None:
        self.awaited = message
        ctx.set_timer("patience", delays)

    def win(self, ctx: Context) -> None:
        ctx.elected(ctx.id)
        for port in ctx.ports:
            if ctx.neighbour_id(port) < ctx.id:
                ctx.send(port, "Coordinator")
