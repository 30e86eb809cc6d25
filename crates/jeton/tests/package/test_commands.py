"""Arguments and reports, on algorithms whose costs are known."""

import os
import subprocess
import sys
from fractions import Fraction

import networkx
import numpy
import pandas
import pytest

import jeton
from jeton import binary, reports
from jeton.arguments import flags


def test_options_become_flags():
    options = dict(max_states=9, costs=True, anonymous=False, seed=None, ids=range(-1, 2))
    assert list(flags(options)) == ["--max-states=9", "--costs", "--ids=-1,0,1"]
    options = dict(except_=["a, b", "c"], vary={"ids": [[1, 2], [2, 1]], "loss": [None, 0.5]})
    expected = ["--except=a, b", "--except=c", "--vary=ids=1,2;2,1", "--vary=loss=none,0.5"]
    assert list(flags(options)) == expected


def test_a_check_gives_the_costs_of_chang_roberts(examples):
    for algorithm in ("chang-roberts", examples / "python/chang_roberts.py"):
        report = jeton.check(algorithm, "ring:4", ids="all", costs=True)
        assert report.holds is True and report.counterexample is None
        # n claims at best, if only the largest starts, and n(n + 1) / 2 at worst; n to announce.
        assert (report.costs.messages.min, report.costs.messages.max) == (8, 14)


def test_a_counterexample_is_typed_told_and_drawn():
    report = jeton.check("lamport", "complete:2", channels="unordered")
    assert report.violated and not report.holds and not report
    assert report.counterexample.property == "at most one inside"
    assert all(step.event in str(report) for step in report.counterexample.steps)
    assert report.page.lower().startswith("<!doctype html>") and "at most one inside" in report.page


def test_a_limit_or_a_property_left_out_is_not_said_to_hold():
    stopped = jeton.check("echo", "complete:4", max_states=3)
    assert stopped.verdict == "inconclusive" and stopped.stopped and not stopped.holds
    report = jeton.check("echo", "ring:3", except_="terminates")
    assert [(it.name, bool(it.reason)) for it in report.unjudged] == [("terminates", True)]
    assert report.notes == [] and "note" not in str(report) and report.page is None


def undeclared(value):
    if isinstance(value, reports.Record):
        yield from set(value.json) - set(reports.fields(type(value)))
        value = [getattr(value, key) for key in value.json]
    if isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from undeclared(item)


def test_every_key_of_the_json_has_a_type():
    made = [
        jeton.check("echo", "ring:3", costs=True, except_="terminates"),
        jeton.check("echo", "ring:3", losses=1, link_capacity=2),
        jeton.run("echo", "ring:3", max_events=2),
        jeton.search("echo", "ring:3", tries=5),
        jeton.sweep("echo", "ring", sizes=[4, 8, 16], runs=2, vary={"loss": [0, 1]}),
    ]
    assert list(undeclared(made)) == []


def test_a_graph_keeps_its_weights_and_ids():
    graph = networkx.grid_2d_graph(3, 3)
    for index, (*_, data) in enumerate(graph.edges(data=True)):
        weight = index * 7 % 12 + 1
        kind = (int, numpy.int64, numpy.float32, Fraction)[index % 4]
        data.update(weight=kind(weight), source=object(), table={(1, 2): 3})
    networkx.set_node_attributes(graph, {node: numpy.array(node) for node in graph}, "pos")
    lightest = sum(int(w) for *_, w in networkx.minimum_spanning_tree(graph).edges(data="weight"))
    assert jeton.run("ghs", graph).outcome["tree_weight"] == lightest
    ring = networkx.cycle_graph([5, 40, 0, 7])
    assert jeton.run("chang-roberts", ring).outcome["leader"] == 40


def test_a_network_may_be_the_text_of_a_file_or_its_path(tmp_path):
    text = "1 2\n2 3\n3 1\n3 4\n"
    (path := tmp_path / "my links.txt").write_text(text)
    assert [jeton.run("echo", it).messages for it in (text, path, str(path))] == [8, 8, 8]


def test_a_page_is_never_that_of_another_run(tmp_path):
    (path := tmp_path / "links.txt").write_text("1 2\n2 3\n")
    first, second = jeton.run("echo", path), jeton.run("echo", path)
    assert "<iframe" in first._repr_html_()
    path.write_text("1 2\n")
    assert "There is no page" in second._repr_html_()
    trace = tmp_path / "kept.jsonl"
    assert jeton.check("echo", "ring:3", losses=1, trace=trace).page and trace.exists()
    assert jeton.check("echo", "ring:3", trace=trace).page is None


def test_a_sweep_gives_a_plot_and_rows_for_pandas():
    report = jeton.sweep("echo", ["ring", networkx.complete_graph(4)], sizes=[4, 8], runs=3)
    frame = pandas.DataFrame(report.rows)
    assert list(frame.messages_mean) == list(2 * frame.links) == [8, 16, 12]
    assert report.rows[0].messages.max == 8 and report._repr_svg_().startswith("<svg")
    lossy = jeton.sweep("echo", "ring:4", runs=3, vary={"loss": [0, 1]})
    assert list(pandas.DataFrame(lossy.rows).query("loss == 1").violated) == [3]
    assert "violated" in lossy._repr_html_()


def test_a_search_finds_the_worst_ids():
    report = jeton.search("chang-roberts", "ring:5", for_="messages", tries=2000)
    assert report.greatest == report.run.messages == 5 * 6 / 2 + 5
    assert not report.holds and not report.violated and report.page


@pytest.mark.parametrize(
    "call, kind, words",
    [
        (lambda: jeton.check("ecko", "ring:3"), jeton.Error, "echo"),
        (lambda: jeton.check("echo", "ring:3", crashs=1), jeton.Error, "--crashs"),
        (lambda: jeton.check("echo", "ring:3", help=True), jeton.Error, "Usage"),
        (lambda: jeton.run("missing.py", "ring:3"), jeton.Error, "missing.py: cannot read"),
        (lambda: jeton.run("echo", networkx.Graph([(1, "1")])), jeton.Error, "same name"),
        (lambda: jeton.run("echo", networkx.empty_graph(2)), jeton.Error, "connected"),
        (lambda: jeton.sweep([], "ring"), jeton.Error, "at least one"),
        (lambda: jeton.run(int, "ring:3"), TypeError, "derives from jeton.Node"),
        (lambda: jeton.run("echo", 4), TypeError, "a network is"),
        (lambda: jeton.run("echo", "ring:3", seed=print), TypeError, "seed takes"),
    ],
)
def test_bad_input_names_its_cause(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_pytest_shows_the_counterexample_of_the_assertion_that_failed(python):
    tests = """
        import jeton

        def test_call():
            assert jeton.check("lamport", "complete:2", channels="unordered").holds

        def test_name():
            other = jeton.check("echo", "ring:3", losses=1)
            report = jeton.check("lamport", "complete:2", channels="unordered")
            assert not other.holds
            assert report.holds
    """
    printed = python("-m", "pytest", "-rN", test_mine=tests)
    assert "2 failed" in printed and "echo on ring:3" not in printed
    for line in ("A counterexample, with ids", "6. node 1 receives Reply", "violated, in 6 steps"):
        assert sum(it.startswith("E") and line in it for it in printed.splitlines()) == 2


def test_new_writes_no_stub_that_would_hide_the_package(tmp_path):
    command = [binary.find(), "new", "mine.py", "--problem", "election"]
    environment = os.environ | {"JETON_PYTHON": sys.executable}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]
