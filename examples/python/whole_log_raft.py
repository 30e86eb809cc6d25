"""Raft, cut short: the leader sends its whole log, so a follower has no mismatch to repair.

A node votes only for a log that is as recent as its own, and a leader commits by counting copies
only at an entry of its own term. So every later leader holds all that is committed.
"""

from typing import Any

from jeton import Context, Node

Log = list[tuple[int, int]]
"""The term and the command of each entry."""


def recency(log: Log) -> tuple[int, int]:
    return (log[-1][0] if log else 0, len(log))


class WholeLogRaft(Node):
    problem = "replicated-log"
    ending = "forever"
    durable = ["term", "has_voted", "log"]

    def __init__(self, ctx: Context) -> None:
        self.term, self.has_voted = 0, False
        self.log: Log = []
        self.role, self.votes, self.committed = "follower", 0, 0
        self.copied = [0] * ctx.degree

    def start(self, ctx: Context) -> None:
        ctx.set_timer("silence", 6 + 3 * ctx.rank)

    def recover(self, ctx: Context) -> None:
        self.start(ctx)

    def timer(self, name: str, ctx: Context) -> None:
        may_stand = ctx.rank < ctx.params.get("candidates", ctx.n)
        if name == "heartbeat":
            self.replicate(ctx)
        elif may_stand and self.term != ctx.params.get("terms"):
            self.term, self.has_voted, self.role, self.votes = self.term + 1, True, "candidate", 0
            ctx.send_all(("RequestVote", self.term, recency(self.log)))
            self.start(ctx)
            self.count_vote(ctx)

    def submit(self, command: int, ctx: Context) -> None:
        self.log.append((self.term, command))
        self.replicate(ctx)

    def receive(self, port: int, message: tuple[str, int, Any], ctx: Context) -> None:
        kind, term, body = message
        if term > self.term:
            if self.role == "leader":
                ctx.follow()
                ctx.cancel_timer("heartbeat")
                self.start(ctx)
            self.term, self.has_voted, self.role = term, False, "follower"
        if term < self.term:
            return
        if kind == "RequestVote" and not self.has_voted and body >= recency(self.log):
            self.has_voted = True
            self.start(ctx)
            ctx.send(port, ("Vote", term, None))
        elif kind == "Vote" and self.role == "candidate":
            self.count_vote(ctx)
        elif kind == "Append":
            log, committed = body
            # A shorter log is an older message, unless the two conflict.
            if log != self.log[: len(log)]:
                self.log = log
            self.role = "follower"
            self.commit(committed, ctx)
            self.start(ctx)
            ctx.send(port, ("Copied", term, len(log)))
        elif kind == "Copied" and self.role == "leader":
            self.copied[port] = max(self.copied[port], body)
            self.commit_copied(ctx)

    def count_vote(self, ctx: Context) -> None:
        self.votes += 1
        if self.votes > ctx.n // 2:
            self.role, self.copied = "leader", [0] * ctx.degree
            ctx.cancel_timer("silence")
            ctx.lead(self.term)

    def replicate(self, ctx: Context) -> None:
        self.commit_copied(ctx)
        ctx.send_all(("Append", self.term, (self.log, self.committed)))
        # A check bounds the terms, and is spared the heartbeats.
        if "terms" not in ctx.params:
            ctx.set_timer("heartbeat", 2)

    def commit_copied(self, ctx: Context) -> None:
        held = sorted([*self.copied, len(self.log)], reverse=True)[ctx.n // 2]
        if held > 0 and self.log[held - 1][0] == self.term:
            self.commit(held, ctx)

    def commit(self, length: int, ctx: Context) -> None:
        while self.committed < length:
            self.committed += 1
            ctx.committed(self.committed, self.log[self.committed - 1][1])
