"""A sequencer: the node of rank 0 puts the updates in order, and FIFO links keep it."""

from jeton import Context, Node


class Sequencer(Node):
    problem = "replication"
    topology = "complete"
    fifo = True

    def update(self, update: int, ctx: Context) -> None:
        if ctx.rank == 0:
            self.publish(("Update", 0, update), ctx)
        else:
            ctx.send(ctx.port_to(0), ("Update", ctx.rank, update))

    def receive(self, port: int, message: tuple[str, int, int], ctx: Context) -> None:
        self.publish(message, ctx)

    def publish(self, message: tuple[str, int, int], ctx: Context) -> None:
        if ctx.rank == 0:
            ctx.send_all(message)
        ctx.apply(*message[1:])
