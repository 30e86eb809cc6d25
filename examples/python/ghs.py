"""Gallager, Humblet and Spira: fragments merge over their lightest outgoing links."""

from math import inf
from typing import Any

from jeton import Context, Node

Key = tuple[float, int, int]
"""Orders links by weight, then by the ids of their ends. Its core link's key names a fragment."""
NO_LINK: Key = (inf, 0, 0)


def key(port: int, ctx: Context) -> Key:
    other = ctx.neighbour_id(port)
    return ctx.weight(port), min(ctx.id, other), max(ctx.id, other)


class Ghs(Node):
    problem = "minimum-tree"
    ending = "halts"
    fifo = True

    def __init__(self, ctx: Context) -> None:
        self.untried = sorted(ctx.ports, key=lambda port: key(port, ctx))
        self.branches: set[int] = set()
        self.level, self.name, self.finding = 0, NO_LINK, False
        self.parent = self.best_port = -1
        self.best, self.reports_due, self.testing = NO_LINK, 0, False
        self.deferred: list[tuple[int, Any]] = []

    def start(self, ctx: Context) -> None:
        if not ctx.ports:
            self.finish(None, ctx)
        elif not self.branches:
            self.connect(self.untried[0], ctx)

    def receive(self, port: int, message: Any, ctx: Context) -> None:
        self.start(ctx)
        self.deferred.append((port, message))
        while ready := next((both for both in self.deferred if self.is_ready(*both)), None):
            self.deferred.remove(ready)
            self.handle(*ready, ctx)

    def is_ready(self, port: int, message: Any) -> bool:
        match message:
            case ("Connect", int(level)):
                return level < self.level or port in self.branches
            case ("Test", int(level), _):
                return level <= self.level
            case ("Report", _):
                return port != self.parent or not self.finding
        return True

    def handle(self, port: int, message: Any, ctx: Context) -> None:
        match message:
            case ("Connect", level) if level < self.level:
                self.adopt(port)
                self.reports_due += self.finding
                ctx.send(port, ("Initiate", self.level, self.name, self.finding))
            case ("Connect", level):
                ctx.send(port, ("Initiate", level + 1, key(port, ctx), True))
            case ("Initiate", level, name, finding):
                self.level, self.name, self.finding = level, name, finding
                self.parent, self.best = port, NO_LINK
                for child in sorted(self.branches - {port}):
                    self.reports_due += finding
                    ctx.send(child, message)
                if finding:
                    self.test(ctx)
            case ("Test", _, name) if name != self.name:
                ctx.send(port, "Accept")
            case ("Test", _, _) if not self.testing or port != self.untried[0]:
                self.untried = [other for other in self.untried if other != port]
                ctx.send(port, "Reject")
            case ("Test", _, _) | "Reject":
                self.untried.remove(port)
                self.test(ctx)
            case "Accept":
                self.testing = False
                self.consider(key(port, ctx), port, ctx)
            case ("Report", best) if port != self.parent:
                self.reports_due -= 1
                self.consider(best, port, ctx)
            case ("Report", best) if best > self.best:
                self.change_root(ctx)
            case ("Report", best) if best == NO_LINK == self.best and ctx.id == self.name[2]:
                self.finish(None, ctx)
            case "ChangeRoot":
                self.change_root(ctx)
            case "Finish":
                self.finish(port, ctx)

    def adopt(self, port: int) -> None:
        self.branches.add(port)
        if not (self.testing and port == self.untried[0]):
            self.untried.remove(port)

    def connect(self, port: int, ctx: Context) -> None:
        self.adopt(port)
        ctx.send(port, ("Connect", self.level))

    def test(self, ctx: Context) -> None:
        self.testing = bool(self.untried)
        if self.testing:
            ctx.send(self.untried[0], ("Test", self.level, self.name))
        self.consider(NO_LINK, -1, ctx)

    def consider(self, candidate: Key, port: int, ctx: Context) -> None:
        if candidate < self.best:
            self.best, self.best_port = candidate, port
        if self.reports_due == 0 and not self.testing:
            self.finding = False
            ctx.send(self.parent, ("Report", self.best))

    def change_root(self, ctx: Context) -> None:
        if self.best_port in self.branches:
            ctx.send(self.best_port, "ChangeRoot")
        else:
            self.connect(self.best_port, ctx)

    def finish(self, parent: int | None, ctx: Context) -> None:
        children = sorted(self.branches - {parent})
        for child in children:
            ctx.send(child, "Finish")
        ctx.joined(parent, children)
        ctx.halt()
