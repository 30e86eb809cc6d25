"""Raymond's lock: requests climb a tree towards the token, which comes back down the same edges.

Source: Raymond, ACM TOCS 7(1), 1989.
Assumes: a tree, and one initiator, which makes the token.
Cost: n - 1 messages to point every node at the token, then at most 2D for an entry.
"""

from collections import deque

from jeton import Context, Node

HERE = -1
"""Stands for this node where a port would stand for a neighbour."""


class Raymond(Node):
    problem = "mutual-exclusion"
    topology = "tree"
    initiators = "one"
    finite = True

    def __init__(self, ctx: Context) -> None:
        self.holder: int | None = None
        self.waiting: deque[int] = deque()
        self.asked = False
        self.inside = False

    def start(self, ctx: Context) -> None:
        self.holder = HERE
        ctx.send_all("Initialize")
        self.serve(ctx)

    def acquire(self, ctx: Context) -> None:
        self.waiting.append(HERE)
        self.serve(ctx)

    def release(self, ctx: Context) -> None:
        self.inside = False
        self.serve(ctx)

    def receive(self, port: int, message: str, ctx: Context) -> None:
        match message:
            case "Initialize":
                self.holder = port
                ctx.send_all(message, but=port)
            case "Request":
                self.waiting.append(port)
            case "Token":
                self.holder = HERE
        self.serve(ctx)

    def serve(self, ctx: Context) -> None:
        """Pass an idle token to the first in the queue, and ask for it if others remain."""
        if self.holder == HERE and self.waiting and not self.inside:
            self.holder = self.waiting.popleft()
            self.asked = False
            if self.holder == HERE:
                self.inside = True
                ctx.enter()
            else:
                ctx.send(self.holder, "Token")
        if self.holder is not None and self.holder != HERE and self.waiting and not self.asked:
            self.asked = True
            ctx.send(self.holder, "Request")
