"""Peterson's election: each round at least halves the active nodes of a one-way ring.

jeton check examples/python/peterson.py ring:5 --ids all --initiators any
"""

from jeton import NEXT, Context, Node


class Peterson(Node):
    problem = "election"
    topology = "one-way-ring"
    fifo = True
    ending = "halts"

    def __init__(self, ctx: Context) -> None:
        self.role = "asleep"
        self.alias = ctx.id
        self.nearest = ctx.id

    def start(self, ctx: Context) -> None:
        if self.role == "asleep":
            self.role = "active"
            ctx.send(NEXT, ("One", self.alias))

    def receive(self, port: int, message: tuple[str, int], ctx: Context) -> None:
        match message:
            case ("Fin", leader):
                if leader != ctx.id:
                    ctx.send(NEXT, message)
                ctx.elected(leader)
                ctx.halt()
            case _ if self.role != "active":
                self.role = "relay"
                ctx.send(NEXT, message)
            case ("One", nearest) if nearest == self.alias:
                ctx.send(NEXT, ("Fin", ctx.id))
            case ("One", nearest):
                self.nearest = nearest
                ctx.send(NEXT, ("Two", nearest))
            # A node stays in for the active one before it, if that beats both its neighbours.
            case ("Two", second) if self.nearest > max(self.alias, second):
                self.alias = self.nearest
                ctx.send(NEXT, ("One", self.alias))
            case ("Two", _):
                self.role = "relay"
