"""A register after Attiya, Bar-Noy and Dolev: query a majority, then store at a majority.

Any two majorities meet, so an operation sees every version that an earlier one has stored. A read
stores what it found too, or a later read could miss it.
"""

from jeton import Context, Node

Version = tuple[int, int, int]
"""Its number, the rank of its writer, and its value."""


class Abd(Node):
    problem = "register"

    def __init__(self, ctx: Context) -> None:
        self.latest: Version = (0, 0, 0)
        self.phase = 0
        self.replies = 0
        self.writing: int | None = None
        self.storing: Version | None = None

    def read(self, ctx: Context) -> None:
        self.ask("Query", ctx)

    def write(self, value: int, ctx: Context) -> None:
        self.writing = value
        self.ask("Query", ctx)

    def receive(self, port: int, message: tuple[str, int, Version | None], ctx: Context) -> None:
        kind, phase, version = message
        if kind != "Reply":
            self.latest = max(self.latest, version or self.latest)
            ctx.send(port, ("Reply", phase, None if version else self.latest))
        elif phase == self.phase:
            self.latest = max(self.latest, version or self.latest)
            self.count_reply(ctx)

    def ask(self, kind: str, ctx: Context) -> None:
        ctx.send_all((kind, self.phase, self.storing))
        self.count_reply(ctx)

    def count_reply(self, ctx: Context) -> None:
        self.replies += 1
        if self.replies <= ctx.n // 2:
            return
        self.phase, self.replies = self.phase + 1, 0
        if self.storing:
            self.finish(self.storing[2], ctx)
            return
        if self.writing:
            self.latest = (self.latest[0] + 1, ctx.rank, self.writing)
        self.storing = self.latest
        self.ask("Store", ctx)

    def finish(self, value: int, ctx: Context) -> None:
        if self.writing:
            ctx.written()
        else:
            ctx.read(value)
        self.writing = self.storing = None
