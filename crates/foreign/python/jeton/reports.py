"""The binary's JSON as typed objects. A key that the JSON leaves out is `None`."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from html import escape
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from .binary import Error

Verdict = Literal["holds", "violated", "inconclusive", "unjudged", "found"]


class Record:
    """A JSON object, whose keys are attributes. `json` is the object itself."""

    def __init__(self, json: Mapping[str, Any]) -> None:
        self.json = json
        kinds = fields(type(self))
        for key in {**kinds, **json}:
            setattr(self, key, convert(kinds.get(key), json.get(key)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.json == other.json

    def __repr__(self) -> str:
        shown = ", ".join(f"{key}={getattr(self, key)!r}" for key in self.json)
        return f"{type(self).__name__}({shown})"


fields: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def convert(kind: Any, value: Any) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if origin is UnionType:
        return convert(inner[0], value)
    if origin is list:
        return [convert(inner[0], item) for item in value]
    if origin is dict:
        return {key: convert(inner[1], item) for key, item in value.items()}
    return kind(value) if isinstance(kind, type) and issubclass(kind, Record) else value


class Size(Record):
    nodes: int
    links: int


class Property(Record):
    name: str
    statement: str
    verdict: Verdict
    detail: str | None
    """What broke it."""
    reason: str | None
    """Why it is unjudged."""


class Formula(Record):
    """A cost that is proved."""

    measure: str
    of: str
    relation: str
    formula: str
    value: float


class Bound(Formula):
    measured: float
    met: bool


class Varying(Record):
    ids: bool
    initiators: bool
    ports: bool
    weights: bool


class Faults(Record):
    losses: int | Literal["forever"]
    duplicates: int | Literal["forever"]
    crashes: int
    restarts: int | Literal["forever"]
    mistakes: int


class Coverage(Record):
    """The schedules that a check's verdict is about."""

    networks: int
    varying: Varying
    channels: str
    early_starts: bool | None
    faults: Faults
    timing: str
    detector: str | None
    link_capacity: int | None
    any_first_state: bool
    has_application: bool
    requests: int | None
    params: dict[str, str]
    endless_runs: bool


class Step(Record):
    node: int
    event: str
    effects: list[str]
    state: str | None


class Counterexample(Record):
    property: str
    detail: str
    ids: list[int]
    initiators: list[int]
    steps: list[Step]
    loop_start: int | None
    """If the run never ends: how many steps come before those that repeat."""


class Span(Record):
    min: int | None
    max: int | None


class Reduction(Record):
    name: str
    applied: bool
    detail: str


class Costs(Record):
    messages: Span


class Summary(Record):
    mean: float
    ci95: float | None
    min: float
    max: float
    deviation: float | None
    runs: int


class Failure(Record):
    runs: int
    cause: str
    command: str


class Growth(Record):
    algorithm: str
    series: str
    measure: str
    rate: str
    factor: float
    lower_term: str
    lower_factor: float
    error: float
    exponent: float


class Row(Record, dict[str, Any]):
    """A row of a sweep. It is also a dict of flat columns, so `pandas.DataFrame(rows)` works."""

    algorithm: str
    layers: list[str]
    network: str
    family: str | None
    nodes: int
    links: int
    varied: dict[str, str]
    runs: int
    verdict: Verdict
    messages: Summary | None
    time: Summary | None
    messages_by_kind: dict[str, Summary]
    messages_by_part: dict[str, Summary]
    outcome: dict[str, Summary]
    bounds: list[Formula]
    costliest: str | None
    violated: Failure | None
    inconclusive: Failure | None
    unjudged: list[dict[str, str]]

    def __init__(self, json: Mapping[str, Any]) -> None:
        super().__init__(json)
        self.update(algorithm=self.algorithm, layers=" ".join(self.layers), network=self.network)
        self.update(nodes=self.nodes, links=self.links, runs=self.runs)
        for name, value in self.varied.items():
            self.setdefault(name, number_or_text(value))
        totals = {"messages": self.messages, "time": self.time}
        for measures in (totals, self.outcome, self.messages_by_kind, self.messages_by_part):
            for name, summary in measures.items():
                for figure in ("mean", "ci95", "min", "max"):
                    self.setdefault(f"{name}_{figure}", getattr(summary, figure, None))
        self["verdict"] = self.verdict
        for name, failure in (("violated", self.violated), ("inconclusive", self.inconclusive)):
            self[name] = failure.runs if failure else 0


def number_or_text(text: str) -> float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


class Report(Record):
    """What a command answers. It is true if it holds, and prints as it does in a terminal."""

    verdict: Verdict
    notes: list[str]
    text: str

    def __init__(self, json: Mapping[str, Any]) -> None:
        super().__init__(json)
        # The run inside a search's report has neither.
        self.notes, self.text = self.notes or [], self.text or self.verdict

    @property
    def holds(self) -> bool:
        """Whether all that was judged holds. It is false if a limit came first."""
        return self.verdict == "holds"

    @property
    def violated(self) -> bool:
        """Whether a property is broken."""
        return self.verdict == "violated"

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return self.text.rstrip()

    def __repr__(self) -> str:
        # Pytest cuts a longer one short.
        return f"<{type(self).__name__} {self._headline()[:160]}>"

    def _headline(self) -> str:
        return self.verdict

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


class Drawn(Report):
    """A report that may have a run to show."""

    def __init__(self, json: Mapping[str, Any], draw: Callable[[], str | None] | None = None):
        super().__init__(json)
        self._draw = draw

    @cached_property
    def page(self) -> str | None:
        """The viewer's page, as HTML, if there is a run to show."""
        return self._draw() if self._draw else None

    def _repr_html_(self) -> str:
        try:
            page = self.page
        except Error as cause:
            return f"<pre>{escape(str(self))}\n\nThere is no page: {escape(str(cause))}</pre>"
        if not page:
            return f"<pre>{escape(str(self))}</pre>"
        # The frame keeps the page's styles and keys apart from the notebook's.
        return (
            f"<details><summary>{escape(self._headline())}</summary>"
            f"<pre>{escape(str(self))}</pre></details>"
            '<iframe title="Jeton" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 680px; border: 0" srcdoc="{escape(page)}"></iframe>'
        )


class Judged(Drawn):
    """What a check and a run have in common."""

    algorithm: str
    layers: list[str]
    network: Size
    stopped: str | None
    """The limit that ended it."""
    properties: list[Property]
    bounds: list[Bound]
    broken_assumptions: list[str]
    seconds: float

    @property
    def unjudged(self) -> list[Property]:
        """The properties that `holds` says nothing of. Each has a `reason`."""
        return [each for each in self.properties if each.verdict == "unjudged"]

    def _headline(self) -> str:
        broken = [f"{it.name}: {it.detail}" for it in self.properties if it.verdict == "violated"]
        left = f"{len(self.unjudged)} unjudged" if self.unjudged else None
        cause = broken[0].partition("\n")[0] if broken else self.stopped or left
        return f"{self.verdict}: {cause}" if cause else self.verdict


class CheckReport(Judged):
    """The verdict on every schedule."""

    instances: int
    skipped: int
    states: int
    transitions: int
    left_out: int
    reduced: bool
    reductions: list[Reduction]
    grows: str | None
    covered: Coverage
    counterexample: Counterexample | None
    costs: Costs | None


class RunReport(Judged):
    """The verdict on one schedule, and its cost."""

    messages: int
    messages_by_kind: dict[str, int]
    messages_by_part: dict[str, int]
    time: float | None
    rounds: int | None
    events: int
    outcome: dict[str, Any]


class SearchReport(Drawn):
    """The worst run that was found. A search never holds: a costliest run is "found"."""

    algorithm: str
    goal: str
    tries: int
    unfinished: int
    first: float | None
    greatest: float | None
    seconds: float
    ids: list[int] | None
    initiators: list[int] | None
    command: str | None
    shrunk_from: int | None
    run: RunReport | None
    counterexample: Counterexample | None


class SweepReport(Report):
    """The cost of many runs."""

    command: str
    rows: list[Row]
    growth: list[Growth]
    resumed: int
    seconds: float

    def __init__(self, json: Mapping[str, Any], plot: str | None) -> None:
        super().__init__(json)
        self.plot = plot
        """The plot of the first measure, as SVG."""

    def _repr_svg_(self) -> str | None:
        return self.plot

    def _repr_html_(self) -> str | None:
        # A plot leaves out the runs that failed, so alone it would hide them.
        return None if self.holds else f"{self.plot or ''}<pre>{escape(str(self))}</pre>"
