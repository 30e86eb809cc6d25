"""Properties beside a class, and those that are given as an argument."""

import enum

import pytest

import jeton
from jeton import Node, always, eventually, leads_to


class Mood(enum.Enum):
    QUIET = 0
    TOLD = 1


class Gossip(Node):
    """Each node tells the others its id, and decides on the largest."""

    topology = "complete"

    def __init__(self, ctx):
        self.mood, self.heard = Mood.QUIET, set()

    def start(self, ctx):
        self.mood = Mood.TOLD
        ctx.send_all(ctx.id)

    def is_ready(self, ctx):
        return len(self.heard) == ctx.degree

    def receive(self, port, message, ctx):
        self.heard.add(message)
        if self.is_ready(ctx):
            ctx.output("decide", max(ctx.id, *self.heard))


def decisions(world):
    return {value for values in world.outputs("decide") for value in values}


@always
def agreement(world):
    assert len(decisions(world)) <= 1, "they differ"
    return True


def verdicts(report):
    return {each.name: each.verdict for each in report.properties}


def test_a_property_of_the_module_judges_its_class():
    report = jeton.check(Gossip, "complete:3")
    assert report.holds and verdicts(report)["agreement"] == "holds"


def test_a_property_of_the_module_judges_a_subclass():
    class Hasty(Gossip):
        def is_ready(self, ctx):
            return True

    report = jeton.check(Hasty, "complete:3")
    assert report.counterexample.property == "agreement" and "they differ" in str(report)
    assert "they differ" in report.page
    assert jeton.search(Hasty, "complete:3", for_="violation", tries=200).violated
    assert jeton.sweep(Hasty, "complete:4", runs=20).violated


@pytest.mark.parametrize("wanted", [3, 2])
def test_properties_of_a_test_function_count_only_there(wanted):
    class Local(Gossip):
        pass

    @eventually
    def decided(world):
        return wanted in decisions(world)

    @leads_to(lambda world, rank: world.nodes[rank].mood is Mood.TOLD)
    def answered(world, rank):
        return bool(world.outputs("decide")[rank])

    report = jeton.check(Local, "complete:3")
    assert report.holds == (wanted == 3) and "answered" in verdicts(report)
    assert "decided" not in verdicts(jeton.check(Gossip, "complete:3"))


def test_given_functions_judge_a_class_a_file_and_the_catalogue(examples):
    @always
    def quiet(world):
        return not world.in_transit

    for algorithm in (Gossip, examples / "python/echo.py", "echo"):
        report = jeton.check(algorithm, "complete:3", properties=[quiet])
        assert report.counterexample.property == "quiet" and "quiet" in report.page
        assert verdicts(jeton.run(algorithm, "complete:3", properties=quiet))["quiet"] == "violated"


def test_a_given_function_knows_the_classes_of_the_state():
    @always
    def nobody_tells(world):
        return all(node.mood is Mood.QUIET for node in world.nodes)

    assert len(jeton.check(Gossip, "complete:2", properties=nobody_tells).counterexample.steps) == 1


def test_a_given_file_adds_to_the_properties_beside_a_class(tmp_path):
    path = tmp_path / "quiet.py"
    path.write_text("import jeton\n@jeton.always\ndef quiet(world): return not world.in_transit\n")
    report = jeton.check(Gossip, "complete:3", properties=path)
    assert verdicts(report)["quiet"] == "violated" and "agreement" in verdicts(report)
    assert jeton.check("echo", "ring:3", properties=str(path)).violated


def test_a_misplaced_property_is_refused():
    class Inside(Gossip):
        @always
        def fine(self, world):
            return True

    with pytest.raises(jeton.Error, match="beside the class"):
        jeton.check(Inside, "complete:2")
    with pytest.raises(TypeError, match="needs a decorator"):
        jeton.check(Gossip, "complete:2", properties=decisions)


def test_a_script_that_checks_itself_can_be_given_as_a_file(python, examples):
    script = (examples / "python/echo.py").read_text() + (
        "from jeton import check\n"
        "if __name__ == '__main__': print(check(__file__, 'ring:3').verdict)\n"
    )
    assert python("mine.py", mine=script) == "holds\n"
