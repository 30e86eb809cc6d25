"""A class means to the binary what it means in the process that defines it."""

import dataclasses
import enum
import functools
import importlib
import json
import subprocess
import threading
from random import choice
from typing import NamedTuple

import pytest

import jeton
from jeton import NEXT, Node, binary


class Claim(NamedTuple):
    id: int


@dataclasses.dataclass(frozen=True, slots=True)
class Winner:
    id: int

    def is_impossible(self):
        return self in IMPOSSIBLE


IMPOSSIBLE = frozenset({Winner(-1)})


class Status(enum.Enum):
    ASLEEP = ("asleep", False)
    AWAKE = ("awake", True)
    UP = AWAKE

    def __init__(self, word, has_claimed):
        self.has_claimed = has_claimed


@functools.cache
def factorial(number):
    return number * factorial(number - 1) if number else 1


class Largest(Node):
    problem = "election"
    topology = "one-way-ring"
    params = {"winner": "largest"}

    def __init__(self, ctx):
        self.status = Status.ASLEEP

    def start(self, ctx):
        assert Winner(-1).is_impossible() and factorial(3) == 6
        if not self.status.has_claimed:
            self.status = Status.UP
            ctx.send(NEXT, Claim(ctx.id))

    def beats(self, other, own):
        return other > own

    def receive(self, port, message, ctx):
        if isinstance(message, Winner):
            ctx.elected(message.id)
            if message.id != ctx.id:
                ctx.send(NEXT, message)
        elif message.id == ctx.id:
            ctx.send(NEXT, Winner(ctx.id))
        elif self.beats(message.id, ctx.id):
            ctx.send(NEXT, message)


def test_a_class_of_a_test_module():
    assert jeton.check(Largest, "ring:4").holds
    report = jeton.run(Largest, "ring:4", ids="descending")
    assert report.messages_by_kind == {"Claim": 10, "Winner": 4}
    assert report.algorithm == "Largest.py" and "Claim" in report.page


@pytest.mark.parametrize("sign, winner", [(1, "largest"), (-1, "largest"), (-1, "smallest")])
def test_a_class_of_a_test_function(sign, winner):
    class Either(Largest):
        params = {"winner": winner}

        def beats(self, other, own):
            return super().beats(sign * other, sign * own)

    assert jeton.check(Either, "ring:3").holds == ((sign == 1) == (winner == "largest"))


def test_two_classes_of_one_name_in_a_sweep():
    twin = type("Largest", (Largest,), {"beats": lambda _, other, own: other < own, "params": {}})
    report = jeton.sweep([Largest, twin], "ring:4", ids="descending", runs=1)
    costs = {row.algorithm: row.messages.mean for row in report.rows}
    assert costs == {"Largest.py": 14, "Largest-2.py": 11}


def test_a_failed_assert_is_a_violation_with_its_line(capsys):
    class Proud(Largest):
        def beats(self, other, own):
            print("comparing")
            assert other < own, "beaten"

    report = jeton.run(Proud, "ring:3")
    assert report.violated and "AssertionError: beaten" in str(report)
    assert __file__ in str(report) and "assert other < own" in str(report)
    assert "comparing" in capsys.readouterr().err


SEEN = []
LOCK = threading.Lock()


@pytest.mark.parametrize(
    "beats, words",
    [
        (lambda *_: SEEN.append(1), "changes the global SEEN"),
        (lambda *_: choice([True, False]), "uses randomness"),
        (lambda *_: LOCK.locked(), "LOCK, which <lambda> uses, cannot be copied"),
        (lambda *_: globals()["SEEN"], r"calls globals\(\)"),
    ],
)
def test_mistakes_are_refused(beats, words):
    with pytest.raises(jeton.Error, match=words):
        jeton.check(type("Mistaken", (Largest,), {"beats": beats}), "ring:3")


def test_a_script_is_not_run_again_and_its_modules_are_copied(python, examples):
    script = """
        import xml.sax.saxutils
        import jeton, ring, settings

        class Mine(ring.ChangRoberts):
            def start(self, ctx):
                assert xml.sax.saxutils.escape(settings.word) == "&lt;"
                if self.status == "passive":
                    ctx.send(0, ring.Elect(ctx.id))
                    self.status = "candidate"

        settings.word = "<"
        print(jeton.run(Mine, "ring:3", ids="descending").messages)
    """
    ring = (examples / "python/chang_roberts.py").read_text()
    assert python("mine.py", mine=script, ring=ring, settings="word = ''") == "9\n"


def test_each_example_runs_as_its_file_does(examples, monkeypatch):
    monkeypatch.syspath_prepend(examples / "python")
    paths = sorted((examples / "python").glob("*.py"))
    assert len(paths) > 10
    for path in paths:
        members = vars(importlib.import_module(path.stem)).values()
        *_, cls = (it for it in members if isinstance(it, type) and Node in it.__mro__[1:])
        explained = subprocess.check_output([binary.find(), "explain", "--json", path])
        network = json.loads(explained)["example"].split()[-1]
        copied, loaded = (jeton.run(it, network).json for it in (cls, path))
        for key in ("verdict", "properties", "messages_by_kind", "time", "events", "outcome"):
            assert copied[key] == loaded[key], path


def test_messages_may_be_dispatched_by_type():
    class Dispatching(Largest):
        def receive(self, port, message, ctx):
            self.handle(message, ctx)

        @functools.singledispatchmethod
        def handle(self, message, ctx):
            super().receive(0, message, ctx)

        @handle.register(Winner)
        def _(self, message, ctx):
            ctx.elected(-1)

    assert "-1" in jeton.check(Dispatching, "ring:3").counterexample.detail
