"""Chang-Roberts in PyDistSim, on a one-way ring with the ids given, as in 3,1,2."""

import json
import sys
import time
from typing import Any

from pydistsim import NetworkGenerator, Simulation
from pydistsim.algorithm.node_algorithm import NodeAlgorithm, StatusValues
from pydistsim.logging import disable_logger
from pydistsim.message import Message

IDS = [int(word) for word in sys.argv[1].split(",")]
sent: list[str] = []


class ChangRoberts(NodeAlgorithm):  # type: ignore[misc]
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

    def forward(self, node: Any, header: str, value: int) -> None:
        sent.append(header)
        self.send(node, data=value, destination=list(node.neighbors()), header=header)

    @Status.RUNNING  # type: ignore[operator]
    def spontaneously(self, node: Any, message: Any) -> None:
        self.forward(node, "Elect", node.memory["id"])

    @Status.RUNNING  # type: ignore[operator]
    def receiving(self, node: Any, message: Any) -> None:
        own = node.memory["id"]
        if message.header == "Fin":
            if message.data != own:
                self.forward(node, "Fin", message.data)
            node.status = self.Status.DONE
        elif message.data >= own:
            self.forward(node, "Fin" if message.data == own else "Elect", message.data)


disable_logger()
network = NetworkGenerator.generate_ring_network(len(IDS), directed_network=True)
simulation = Simulation(network, (ChangRoberts,), check_restrictions=False)
started = time.perf_counter()
simulation.run()
print(json.dumps({"seconds": time.perf_counter() - started, "messages": len(sent)}))
