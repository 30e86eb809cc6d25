"""The commands. Each keyword argument is an option of the binary, which alone knows them."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from . import arguments
from .arguments import Algorithm, Network, Properties
from .binary import FOLDER, Error, Files
from .reports import CheckReport, RunReport, SearchReport, SweepReport

__tracebackhide__ = True

MOST_STEPS_DRAWN = 250_000
NOTHING_SAVED = "no file was written: there is no counterexample and no run that costs most"


def check(
    algorithm: Algorithm, network: Network, *, properties: Properties | None = None, **options: Any
) -> CheckReport:
    """Judge every schedule, as in `check(Mine, "ring:4", ids="all", crashes=1)`."""
    command = Command("check", [algorithm], [network], properties)
    answer, trace = command.answer(options, saving="trace")
    if not options.get("trace") and not options.get("html") and NOTHING_SAVED in answer["notes"]:
        answer["notes"].remove(NOTHING_SAVED)
        answer["text"] = answer["text"].replace(f"note: {NOTHING_SAVED}\n", "")
    return CheckReport(answer, partial(command.view, trace))


def run(
    algorithm: Algorithm, network: Network, *, properties: Properties | None = None, **options: Any
) -> RunReport:
    """Simulate one schedule and judge it, as in `run("ghs", graph, seed=7)`."""
    command = Command("run", [algorithm], [network], properties)
    answer, _ = command.answer(options)
    return RunReport(answer, partial(command.repeat, answer))


def sweep(
    algorithms: Algorithm | Iterable[Algorithm],
    networks: Network | Iterable[Network],
    *,
    properties: Properties | None = None,
    **options: Any,
) -> SweepReport:
    """Measure cost over many runs, as in `sweep([Mine, "franklin"], "ring", sizes=[8, 64])`."""
    algorithms, networks = arguments.several(algorithms), arguments.several(networks)
    command = Command("sweep", algorithms, networks, properties)
    answer, plot = command.answer(options, saving="plot")
    return SweepReport(answer, plot.decode() if plot else None)


def search(
    algorithm: Algorithm, network: Network, *, properties: Properties | None = None, **options: Any
) -> SearchReport:
    """Seek the costliest run or a violation, as in `search(Mine, "ring:20", for_="time")`."""
    command = Command("search", [algorithm], [network], properties)
    answer, trace = command.answer(options, saving="trace")
    return SearchReport(answer, partial(command.view, trace))


class Command:
    """One command, and what is needed to draw its run afterwards."""

    def __init__(self, name: str, algorithms: list[Any], networks: list[Any], properties: Any):
        if not algorithms or not networks:
            raise Error(f"{name} needs at least one algorithm and one network")
        self.name, self.files = name, Files()
        self.algorithm, self.properties = arguments.programs(algorithms, properties, self.files)
        self.networks = [arguments.network(network, self.files) for network in networks]
        self.flags: list[str] = []

    def words(self, *flags: str) -> list[str]:
        operands = ["--", self.algorithm, *self.networks]
        return [self.name, "--json", *self.properties, *flags, *operands]

    def answer(self, options: dict[str, Any], saving: str = "") -> tuple[Any, bytes | None]:
        """The JSON, and what the option `saving` wrote, whether or not the user gave that too."""
        self.flags = list(arguments.flags(options))
        output, extra = str(options.get(saving) or ""), []
        if saving and not output:
            output = FOLDER + saving
            extra = [f"--{saving}={output}"]
        text, printed, saved = self.files.call(self.words(*self.flags, *extra), output)
        sys.stderr.write(printed)
        if not text.startswith("{"):
            raise Error(text)
        answer = json.loads(text)
        # With nothing to save, the user's file is one that an earlier command left.
        is_stale = NOTHING_SAVED in answer["notes"] or answer.get("run", True) is None
        return answer, None if is_stale else saved

    def view(self, trace: bytes | None) -> str | None:
        if not trace:
            return None
        files = Files()
        files.contents = self.files.contents.copy()
        words = [
            "view",
            *self.properties,
            f"--html={FOLDER}page",
            files.add("run", ".jsonl", trace),
        ]
        if self.algorithm.endswith(".py") or "/" in self.algorithm:
            words.append(f"--algorithm={self.algorithm}")
        return (files.call(words, FOLDER + "page")[2] or b"").decode()

    def repeat(self, first: Any) -> str | None:
        """The page of a run, which is made again: tracing every run would slow the large ones."""
        if first["events"] > MOST_STEPS_DRAWN:
            raise Error(f"a page holds {MOST_STEPS_DRAWN:,} steps, and this run has more")
        flags = [it for it in self.flags if not it.startswith(("--html=", "--trace=", "--tree="))]
        text, _, page = self.files.call(self.words(*flags, f"--html={FOLDER}page"), FOLDER + "page")
        if json.loads(text) | {"seconds": 0} != first | {"seconds": 0}:
            raise Error("the run cannot be repeated: a file has changed, or time ran out")
        return (page or b"").decode()
