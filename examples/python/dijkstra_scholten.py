"""Dijkstra-Scholten: the nodes at work hang in a tree, which is empty when the work is over."""

from jeton import Context, Node


class DijkstraScholten(Node):
    problem = "termination"

    def __init__(self, ctx: Context) -> None:
        self.active = self.is_root = ctx.is_initiator
        self.parent: int | None = None
        self.deficit = 0
        self.knows_the_end = False

    def forward(self, port: int, work: int, ctx: Context) -> None:
        self.deficit += 1
        ctx.send(port, ("Work", work))

    def rest(self, ctx: Context) -> None:
        self.active = False
        self.leave_if_done(ctx)

    def receive(self, port: int, message: str | tuple[str, int], ctx: Context) -> None:
        match message:
            case ("Work", work):
                self.active = True
                ctx.work(work)
                if self.is_root or self.parent is not None:
                    ctx.send(port, "Signal")
                else:
                    self.parent = port
            case "Signal":
                self.deficit -= 1
                self.leave_if_done(ctx)
            case "Stop":
                self.announce(ctx)

    def leave_if_done(self, ctx: Context) -> None:
        if self.active or self.deficit > 0:
            return
        if self.parent is None:
            self.announce(ctx)
        else:
            ctx.send(self.parent, "Signal")
            self.parent = None

    def announce(self, ctx: Context) -> None:
        if not self.knows_the_end:
            self.knows_the_end = True
            ctx.terminated()
            ctx.send_all("Stop")
