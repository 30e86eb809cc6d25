"""An election in PyDistSim, on a one-way ring: pydistsim_election.py chang_roberts 3,1,2."""

import json
import sys
import time
from typing import Any

from pydistsim import NetworkGenerator, Simulation
from pydistsim.algorithm.node_algorithm import NodeAlgorithm, StatusValues
from pydistsim.logging import disable_logger
from pydistsim.message import Message

Send = tuple[str, int] | None


def chang_roberts(memory: dict[str, Any], kind: str, value: int) -> Send:
    if value == memory["id"]:
        return "Winner", value
    return ("First", value) if value > memory["id"] else None


def peterson(memory: dict[str, Any], kind: str, value: int) -> Send:
    champion = memory.setdefault("champion", memory["id"])
    if champion is None:
        return kind, value
    if kind == "First":
        memory["nearest"] = value
        return "Winner" if value == champion else "Second", value
    memory["champion"] = memory["nearest"] if memory["nearest"] > max(champion, value) else None
    return None if memory["champion"] is None else ("First", memory["champion"])


RULE = {"chang_roberts": chang_roberts, "peterson": peterson}[sys.argv[1]]
IDS = [int(word) for word in sys.argv[2].split(",")]
sent: list[str] = []
built: list[float] = []


class Election(NodeAlgorithm):  # type: ignore[misc]
    class Status(StatusValues):  # type: ignore[misc]
        RUNNING = "RUNNING"
        DONE = "DONE"

    S_init = (Status.RUNNING,)
    S_term = (Status.DONE,)

    def initializer(self) -> None:
        node = self.network.nodes_sorted()[0]
        for own in IDS:
            node.status, node.memory["id"] = self.Status.RUNNING, own
            node.push_to_inbox(Message(meta_header=NodeAlgorithm.INI, destination=node))
            (node,) = self.network.out_neighbors(node)
        built.append(time.perf_counter())

    def forward(self, node: Any, header: str, value: int) -> None:
        sent.append(header)
        self.send(node, data=value, destination=list(node.neighbors()), header=header)

    @Status.RUNNING  # type: ignore[operator]
    def spontaneously(self, node: Any, message: Any) -> None:
        self.forward(node, "First", node.memory["id"])

    @Status.RUNNING  # type: ignore[operator]
    def receiving(self, node: Any, message: Any) -> None:
        if message.header == "Winner":
            if not node.memory.get("announces"):
                self.forward(node, "Winner", message.data)
            node.status = self.Status.DONE
        elif send := RULE(node.memory, message.header, message.data):
            node.memory["announces"] = send[0] == "Winner"
            self.forward(node, *send)


disable_logger()
network = NetworkGenerator.generate_ring_network(len(IDS), directed_network=True)
Simulation(network, (Election,), check_restrictions=False).run()
print(json.dumps({"seconds": time.perf_counter() - built[0], "messages": len(sent)}))
