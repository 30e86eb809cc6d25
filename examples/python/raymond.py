"""Raymond's lock: every node of a tree points towards the token, and queues who wants it.

jeton check examples/python/raymond.py all:4
"""

from jeton import Context, Node

HERE = -1


class Raymond(Node):
    problem = "mutual-exclusion"
    topology = "tree"
    initiators = "one"
    finite = True

    def __init__(self, ctx: Context) -> None:
        # The port towards the token, or HERE. Unknown until the initiator's Orient arrives.
        self.holder: int | None = None
        self.queue: list[int] = []
        self.asked = False
        self.inside = False

    def start(self, ctx: Context) -> None:
        self.holder = HERE
        ctx.send_all("Orient")
        self.advance(ctx)

    def acquire(self, ctx: Context) -> None:
        self.queue.append(HERE)
        self.advance(ctx)

    def release(self, ctx: Context) -> None:
        self.inside = False
        self.advance(ctx)

    def receive(self, port: int, message: str, ctx: Context) -> None:
        match message:
            case "Orient":
                self.holder = port
                ctx.send_all("Orient", but=port)
            case "Request":
                self.queue.append(port)
            case "Token":
                self.holder, self.asked = HERE, False
        self.advance(ctx)

    def advance(self, ctx: Context) -> None:
        if self.holder == HERE and self.queue and not self.inside:
            self.holder = self.queue.pop(0)
            if self.holder == HERE:
                self.inside = True
                ctx.enter()
            else:
                ctx.send(self.holder, "Token")
        if self.holder is not None and self.holder != HERE and self.queue and not self.asked:
            self.asked = True
            ctx.send(self.holder, "Request")
