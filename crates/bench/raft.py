"""Raft's election, without a log, as the peers' model `raft` has it."""

from jeton import Context, Node, World, always


class Raft(Node):
    topology = "complete"
    knows = ["n", "rank"]
    params = {"terms": 2}
    durable = ["term", "voted"]

    def __init__(self, ctx: Context) -> None:
        self.term, self.role = 0, "follower"
        self.voted: int | None = None
        self.votes: frozenset[int] = frozenset()

    def start(self, ctx: Context) -> None:
        # The peers have no start, so it stands for the first timeout, and adds no state.
        if self.term == 0:
            self.timer("election", ctx)

    def recover(self, ctx: Context) -> None:
        ctx.set_timer("election", 10)
        self.keep_timer(ctx)

    def timer(self, name: str, ctx: Context) -> None:
        self.term, self.voted = self.term + 1, ctx.rank
        self.role, self.votes = "candidate", frozenset([ctx.rank])
        ctx.send_all(("Request", self.term))
        ctx.set_timer("election", 10)
        self.keep_timer(ctx)

    def receive(self, port: int, message: tuple[str, int], ctx: Context) -> None:
        (kind, term), sender = message, ctx.neighbour_rank(port)
        if term < self.term:
            return
        if term > self.term:
            self.term, self.voted, self.role, self.votes = term, None, "follower", frozenset()
            ctx.set_timer("election", 10)
        if kind == "Request" and self.voted is None:
            self.voted = sender
            ctx.send(port, ("Vote", term))
        elif kind == "Vote" and self.role == "candidate":
            self.votes |= {sender}
            if len(self.votes) > ctx.n // 2:
                self.role, self.votes = "leader", frozenset()
                ctx.send_all(("Heartbeat", term))
        elif kind == "Heartbeat" and self.role == "candidate":
            self.role, self.votes = "follower", frozenset()
        self.keep_timer(ctx)

    def keep_timer(self, ctx: Context) -> None:
        if self.role == "leader" or self.term == ctx.params["terms"]:
            ctx.cancel_timer("election")


@always
def one_leader_a_term(world: World) -> bool:
    """No two leaders have the same term."""
    terms = [node.term for node in world.nodes if node.role == "leader"]
    return len(terms) == len(set(terms))
