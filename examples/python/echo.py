"""Echo: a node adopts its first caller, and answers it once every other neighbour has spoken."""

from jeton import Context, Node


class Echo(Node):
    problem = "spanning-tree"
    ending = "halts"

    def __init__(self, ctx: Context) -> None:
        self.parent: int | None = None
        self.children: set[int] = set()
        self.heard = 0

    def start(self, ctx: Context) -> None:
        ctx.send_all("Explore")
        self.finish(ctx)

    def receive(self, port: int, message: str, ctx: Context) -> None:
        if self.heard == 0 and not ctx.is_initiator:
            self.parent = port
            ctx.send_all("Explore", but=port)
        if message == "Echo":
            self.children.add(port)
        self.heard += 1
        self.finish(ctx)

    def finish(self, ctx: Context) -> None:
        if self.heard == ctx.degree:
            if self.parent is not None:
                ctx.send(self.parent, "Echo")
            ctx.joined(self.parent, self.children)
            ctx.halt()
