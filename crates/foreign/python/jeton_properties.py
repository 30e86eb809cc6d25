"""The properties and requests that a file states, and the answers to questions about them."""

from __future__ import annotations

import json
import sys
from collections import deque
from collections.abc import Callable, Iterator, ValuesView
from enum import Enum
from itertools import chain
from types import FrameType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import jeton
from jeton import Client, Node
from jeton_class import DETECTOR, HANDLERS, ROUND, Unusable, arguments_of, first_paragraph, takes
from jeton_sources import STANDARD_LIBRARY
from jeton_values import Incomparable, Writer
from jeton_world import Member, Snapshot, Want, WorldReader

ARGUMENTS = {"leads_to": ["world", "rank"], "request": ["client"]}
COLLECTIONS = (list, tuple, set, frozenset, dict, deque, ValuesView)
RESERVED = {*HANDLERS, *ROUND, *DETECTOR, "recover", "new"}


class Statements:
    """The decorated functions of `module`. It holds the algorithm `cls`, or else only these."""

    def __init__(self, module: ModuleType, cls: Any, reader: WorldReader, want: Want) -> None:
        self.cls, self.reader, self.want = cls, reader, want
        self.places: dict[int, Any] = {}
        self.properties: dict[str, Any] = {}
        self.requests: dict[str, Any] = {}
        for use in uses_in(module):
            check(use)
            # A file of properties may import the algorithm, whose own are judged with it.
            if not cls and use.function.__module__ != module.__name__ and has_class(use.function):
                continue
            name = use.function.__name__
            if earlier := self.properties.get(name) or self.requests.get(name):
                mistake = f"has the name of the one on line {line(earlier.function)}; rename it"
                if earlier.function is use.function:
                    mistake = "has two decorators, and takes one, such as @always_eventually"
                raise Unusable(f"{described(use.function)} {mistake}")
            (self.requests if use.form == "request" else self.properties)[name] = use

    def functions(self) -> list[Any]:
        uses = [*self.properties.values(), *self.requests.values()]
        return [it for use in uses for it in (use.function, use.settings.get("premise")) if it]

    def check_undecorated(self, module: ModuleType, used: set[str]) -> None:
        stated = self.functions()
        for name, value in vars(module).items():
            is_own = isinstance(value, FunctionType) and value.__module__ == module.__name__
            is_idle = is_own and name not in used and value not in stated
            if is_idle and arguments_of(value) == ("world",):
                raise Unusable(f"{described(value)} is never judged; put @always or another above")

    def declared(self) -> dict[str, Any]:
        properties = [
            {"name": name, "form": use.form, "statement": first_paragraph(use.function.__doc__)}
            | {"line": line(use.function)}
            for name, use in self.properties.items()
        ]
        requests = [{"name": name, **use.settings} for name, use in self.requests.items()]
        return {"properties": properties, "requests": requests}

    def answer(self, who: str, state: str, event: str) -> str:
        told = json.loads(who + state + event)
        if "place" in told:
            self.places[told["node"]] = told["place"]
        place = self.places[told["node"]]
        if told["event"] == "requests":
            params = MappingProxyType(place["params"])
            client = Client(n=place["n"], params=params, **told["state"])
            offers = (offer for use in self.requests.values() for offer in offered(use, client))
            return f'{{"requests":[{",".join(offers)}]}}'
        use = self.properties[told["property"]]
        world, spare = (
            Snapshot(place, told["state"], self.cls, self.reader, self.want) for _ in range(2)
        )
        answer = judge(use, world)
        if world._has_changed():
            place = culprit(lambda: judge(use, spare), spare._has_changed)
            raise Unusable(f"it changes the world{place}; work on a copy, such as sorted(..)")
        return json.dumps(answer)


def uses_in(module: ModuleType) -> list[Any]:
    """Each use of a decorator, here or in the process that the functions were copied from."""
    decorator = vars(jeton)["_Decorator"]
    marks = [getattr(use.function, "__jeton__", None) for use in decorator.uses]
    for value in list(vars(module).values()):
        own = vars(value).get("__jeton__") if isinstance(value, FunctionType) else None
        if own and not any(own is mark for mark in marks):
            marks.append(own)
            for form, settings in own:
                decorator(form, **settings).function = value
    return list(decorator.uses)


def line(function: Any) -> int:
    return int(getattr(function, "__wrapped__", function).__code__.co_firstlineno)


def described(function: Any) -> str:
    return f"{function.__name__} on line {line(function)}"


def has_class(function: Any) -> bool:
    """Whether the module of `function` defines an algorithm."""
    classes = (value for value in function.__globals__.values() if isinstance(value, type))
    return any(issubclass(cls, Node) and cls.__module__ == function.__module__ for cls in classes)


def check(use: Any) -> None:
    function, form, premise = use.function, use.form, use.settings.get("premise")
    arguments = ARGUMENTS.get(form, ["world"])
    if function is None and isinstance(premise, FunctionType):
        raise Unusable(f"{described(premise)} lacks its premise; write @leads_to(premise)")
    if not isinstance(function, FunctionType) or not function.__name__.isidentifier():
        place = f" on line {line(function)}" if isinstance(function, FunctionType) else ""
        raise Unusable(f"@{form}{place} must stand above a def, which gives it its name")
    if arguments_of(function)[:1] == ("self",):
        raise Unusable(f"{described(function)} must stand beside the class, not in it")
    for each in (function, premise) if form == "leads_to" else (function,):
        if not takes(each, len(arguments)):
            what = (
                described(function) if each is function else f"the premise of {described(function)}"
            )
            raise Unusable(f"{what} must take ({', '.join(arguments)})")
    if form == "request":
        if function.__name__ in RESERVED:
            raise Unusable(f"{described(function)} has the name of another handler; rename it")
        if not isinstance(use.settings["answer"], str | None):
            raise Unusable(f"the answer to {described(function)} is the name of an output")
        use.settings["due"] = bool(use.settings["due"])


def judge(use: Any, world: Snapshot) -> dict[str, object]:
    if use.form != "leads_to":
        return {"truth": truth(use.function, world)}
    owed = []
    for rank in world.alive:
        if (goal := truth(use.function, world, rank)) is not True:
            owed.append((rank, goal, truth(use.settings["premise"], world, rank) is True))
    return {"unmet": owed}


def truth(condition: Callable[..., object], world: Snapshot, *rank: int) -> bool | str:
    """True, False, or the reason why it is false."""
    try:
        result = condition(world, *rank)
    except AssertionError as failure:
        last = failure.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        reason = str(failure) or f"the assert on line {last and last.tb_lineno} fails"
        return reason.encode(errors="backslashreplace").decode()
    if result is None:
        raise Unusable("it returns None; return a truth value, or True after the last assert")
    if callable(result) or isinstance(result, Iterator) or hasattr(result, "__await__"):
        kind = type(result).__name__
        raise Unusable(f"it returns a {kind}, which is always true; call it, or use all(..)")
    if hides_falsehood(result, world):
        advice = "use all(..), any(..) or bool(..), or give a reason by assert condition, 'reason'"
        raise Unusable(f"it returns {result!r:.60}, which would count as true; {advice}")
    return bool(result)


def hides_falsehood(result: Any, world: Snapshot) -> bool:
    """Whether `result` is true only for not being empty, and was hardly meant as that test."""
    if isinstance(result, str | bytes):
        return bool(result) and not isinstance(result, Enum | Member)
    if not isinstance(result, COLLECTIONS) or hasattr(result, "_fields"):
        return False
    if any(result is by_rank for by_rank in world._outputs):
        return True
    if any(result is it for it in chain(world._built.values(), *world._outputs)):
        return False
    has_reason = type(result) is tuple and len(result) == 2 and isinstance(result[1], str)
    return has_reason or holds_false(result)


def holds_false(collection: Any) -> bool:
    items = collection.values() if isinstance(collection, dict) else collection
    return any(item is False or type(item) is list and holds_false(item) for item in items)


def culprit(work: Callable[[], object], has_changed: Callable[[], bool]) -> str:
    """Does `work` one line at a time, and says after which line the world `has_changed`."""
    found, previous = "", ""

    def follow(frame: FrameType, *_: object) -> Any:
        nonlocal found, previous
        if found or frame.f_code.co_filename.startswith(("<", STANDARD_LIBRARY)):
            return None
        found = previous if has_changed() else ""
        previous = f" on line {frame.f_lineno}"
        return follow

    sys.settrace(follow)
    try:
        work()
    finally:
        sys.settrace(None)
    return found


def offered(use: Any, client: Client) -> Iterator[str]:
    """The calls of one request that `client` may make."""
    name, values = json.dumps(use.function.__name__), use.function(client)
    if isinstance(values, bool):
        yield from [f"[{name}]"] * values
        return
    if not isinstance(values, list | range):
        mistake = f"returns {values!r}; return a list of values, or True or False"
        raise Unusable(f"{described(use.function)} {mistake}")
    for value in values:
        try:
            # The algorithm's process does not have this file's classes.
            yield f"[{name},{Writer({}).message(value)}]"
        except Incomparable:
            mistake = f"offers {value!r}; a request holds only numbers, strings and collections"
            raise Unusable(f"{described(use.function)} {mistake}") from None
