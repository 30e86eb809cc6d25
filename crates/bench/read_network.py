"""Times igraph or networkx reading one file, and prints one JSON object.

Usage: read_network.py igraph|networkx FILE LIMIT_SECONDS
"""

import importlib
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

READERS: dict[str, dict[str, Callable[[Any, str], Any]]] = {
    "igraph": {
        "plain.txt": lambda ig, path: ig.Graph.Read_Edgelist(path, directed=False),
        "named.txt": lambda ig, path: ig.Graph.Read_Ncol(path, directed=False),
        "flow.gr": lambda ig, path: ig.Graph.Read_DIMACS(path),
        "network.gml": lambda ig, path: ig.Graph.Read_GML(path),
        "network.graphml": lambda ig, path: ig.Graph.Read_GraphML(path),
    },
    "networkx": {
        "plain.txt": lambda nx, path: nx.read_edgelist(path, data=False),
        "named.txt": lambda nx, path: nx.read_weighted_edgelist(path),
        "table.csv": lambda nx, path: nx.read_weighted_edgelist(path, delimiter=","),
        "network.gml": lambda nx, path: nx.read_gml(path, label="id"),
        "network.graphml": lambda nx, path: nx.read_graphml(path),
        "network.json": lambda nx, path: nx.node_link_graph(json.loads(Path(path).read_text())),
        "network.dot": lambda nx, path: nx.nx_pydot.read_dot(path),
    },
}


def finish(**report: object) -> None:
    """Prints the report and exits without freeing the graph, which takes seconds."""
    print(json.dumps(report), flush=True)
    os._exit(0)


def main() -> None:
    peer, path, limit = sys.argv[1], sys.argv[2], int(sys.argv[3])
    read = READERS[peer].get(Path(path).name)
    if read is None:
        return finish()
    library = importlib.import_module(peer)
    signal.signal(signal.SIGALRM, lambda *_: finish(seconds=limit, stopped=True))
    signal.alarm(limit)
    started = time.perf_counter()
    graph = read(library, path)
    seconds = time.perf_counter() - started
    links = graph.ecount() if peer == "igraph" else graph.number_of_edges()
    return finish(seconds=seconds, links=links)


if __name__ == "__main__":
    main()
