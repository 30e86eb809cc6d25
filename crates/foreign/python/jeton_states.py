"""A node's state as JSON text, read and written one attribute at a time.

A step changes little of a large state. So the text of each attribute and of each item is parsed
once, and only what a handler has replaced is written again. Whitespace marks the parts: a carriage
return comes before each attribute, and a space between the items of an attribute.

A long state crosses the link as edits (see `edits.rs`). A handler's objects still never outlive its
step: the next one gets values that were read from the text.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import compress, count, islice
from operator import indexOf, is_not
from typing import Any

from jeton import Context
from jeton_values import Incomparable, Reader, Writer, quote, unwritable

FIRST, NEXT, NEXT_ITEM = '"state":{\r', ",\r", ", "
LONG = KEEP, EDITS = '"keep":', '"edits":'
BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    set: ('{"$set":[', "]}"),
    dict: ('{"$dict":[', "]}"),
}
"""The collections whose items are marked."""
NOT_SHARED = object()
FEW = 8
"""So few items take less time to write than to compare."""

parse = json.JSONDecoder().raw_decode


class Memo(dict[str, Any]):
    """What each text means. A handler cannot change any of that."""

    MOST_CHARACTERS = 1 << 22

    def __init__(self, read: Callable[[str], Any]) -> None:
        self.read, self.characters = read, 0

    def __missing__(self, text: str) -> Any:
        return self.keep(text, self.read(text))

    def keep(self, text: str, meaning: Any) -> Any:
        self.characters += len(text)
        if self.characters > self.MOST_CHARACTERS:
            self.clear()
            self.characters = 0
        self[text] = meaning
        return meaning


class Mutable(Exception):
    """An item must be built afresh for each step."""


class Attribute:
    """One attribute, as its text says."""

    __slots__ = ("build", "items", "kind", "model", "name", "start", "text", "value")

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.value: Any = NOT_SHARED
        """Its value, if all steps can share that."""
        self.build: Any = None
        """Or else what makes a new one."""
        self.kind: Any = None

    def collect(self, kind: type, start: int, items: Any) -> Attribute:
        """Makes it a collection of `items` that all steps can share, written from `start` on."""
        self.kind, self.start, self.items = kind, start, items
        # A copy of a set may iterate in another order than a set built item by item.
        self.build = partial(set, items) if kind is set else items.copy
        self.model: Any = [*set(items)] if kind is set else items
        """The items in the order in which `build` gives them."""
        return self


class State:
    """The attributes of one node, in order."""

    __slots__ = ("attributes", "mutable", "names", "shared", "values")

    def __init__(self, attributes: list[Attribute]) -> None:
        self.attributes = attributes
        self.values = {attribute.name: attribute.value for attribute in attributes}
        self.names = [*self.values]
        self.mutable = {it.name: it.build for it in attributes if it.build}
        self.shared = {it.name: it.value for it in attributes if not it.build}


Edit = tuple[int, int, str]
"""Where a part of an attribute's text starts and ends, and what replaces it."""


class States:
    """Reads and writes the member of a line of the protocol that gives the state."""

    def __init__(self, reader: Reader, writer: Writer) -> None:
        self.reader, self.writer = reader, writer
        self.known, self.attributes = Memo(self.read), Memo(self.read_attribute)
        self.items = Memo(lambda text: self.read_frozen(text, reader.read))
        self.pairs = Memo(lambda text: self.read_frozen(text, reader.read_all))
        self.kept: dict[Context, State] = {}
        """The last long state in which each node was asked."""

    def get(self, text: str, node: Context) -> State:
        state: State | None
        if text.startswith(EDITS):
            # If an edit fails, no later one may be applied to what is left.
            if not (state := self.kept.pop(node, None)):
                raise Incomparable("its state could not be read back")
            state = self.kept[node] = self.edit(state, parse(text, len(EDITS))[0])
        elif text.startswith(KEEP):
            state = self.kept[node] = self.read('"state":' + text[len(KEEP) :])
        else:
            state = self.known[text]
        return state

    def read(self, text: str) -> State:
        if text and not text.startswith(FIRST):
            # Jeton has put it together after a restart, without the marks.
            members = parse(text, text.index("{"))[0].items()
            values = {name: self.reader.read(data) for name, data in members}
            text = self.write(values, {}, State([]), "")
        text = text[len(FIRST) : -2]
        return State([*map(self.attributes.__getitem__, text.split(NEXT))] if text else [])

    def edit(self, state: State, edits: list[tuple[int, int, int, str]]) -> State:
        attributes, is_alike = state.attributes, True
        for index, start, end, part in edits:
            old = attributes[index]
            text = f"{old.text[:start]}{part}{old.text[end:]}"
            is_large = old.kind and start >= old.start and len(old.items) > FEW
            new = is_large and self.read_edited(old, start, end, text) or self.attributes[text]
            attributes[index] = new
            if new.name is not old.name or (new.build is None) is not (old.build is None):
                is_alike = False
            elif new.build:
                state.mutable[new.name] = new.build
            else:
                state.values[new.name] = state.shared[new.name] = new.value
        return state if is_alike else State(attributes)

    def read_attribute(self, text: str) -> Attribute:
        name, colon = parse(text)
        attribute, reader = Attribute(sys.intern(name), text), self.reader
        for kind, (opening, closing) in BRACKETS.items() if text[-1] in "]}" else ():
            if text.startswith(opening, colon + 1):
                start = colon + 1 + len(opening)
                try:
                    items = self.read_items(kind, text[start : -len(closing)])
                except Mutable:
                    break
                return attribute.collect(kind, start, dict(items) if kind is dict else items)
        data, reader.is_frozen = parse(text, colon + 1)[0], True
        value = reader.read(data)
        if reader.is_frozen:
            attribute.value = value
        else:
            attribute.build = partial(reader.read, data)
        return attribute

    def read_edited(self, old: Attribute, start: int, end: int, text: str) -> Attribute | None:
        """The collection `text`, of which only the items that the edit touches are read."""
        was, kind, items = old.text, old.kind, old.items
        left = max(old.start, was.rfind(NEXT_ITEM, 0, start) + len(NEXT_ITEM))
        right = was.find(NEXT_ITEM, end)
        right = len(was) - len(BRACKETS[kind][1]) if right < 0 else right
        try:
            new = self.read_items(kind, text[left : right - len(was)])
        except Mutable:
            return None
        tail, gone = was.count(NEXT_ITEM, right), was.count(NEXT_ITEM, left, right) + 1
        items = items.copy()
        if kind is dict:
            last = [items.popitem() for _ in range(tail + gone)]
            items.update(new + last[:tail][::-1])
        else:
            items[len(items) - tail - gone : len(items) - tail] = new
        return Attribute(old.name, text).collect(kind, old.start, items)

    def read_items(self, kind: type, text: str) -> list[Any]:
        known = self.pairs if kind is dict else self.items
        return [*map(known.__getitem__, text.split(NEXT_ITEM))] if text else []

    def read_frozen(self, text: str, read: Callable[[Any], object]) -> object:
        self.reader.is_frozen = True
        value = read(parse(text)[0])
        # A collection tells one NaN from another by identity alone.
        if not self.reader.is_frozen or '"$float":"nan"' in text:
            raise Mutable
        return value

    def write(
        self, after: Mapping[str, Any], given: Mapping[str, Any], before: State, asked: str
    ) -> str:
        """The state `after` a step that was `asked` in the state `before`, and `given` values."""
        if [*after] != before.names:
            named = dict(zip(before.names, before.attributes, strict=True))
            before = State([named.get(name) or Attribute(name, "") for name in after])
            asked = ""
        edits = self.changes(after, given, before)
        if asked.startswith(LONG):
            told = [f"[{at},{start},{end},{quote(part)}]" for at, (start, end, part) in edits]
            return f"{EDITS}[{','.join(told)}],"
        if not edits and asked.startswith(FIRST):
            return asked
        texts = [attribute.text for attribute in before.attributes]
        for at, (start, end, part) in edits:
            texts[at] = f"{texts[at][:start]}{part}{texts[at][end:]}"
        return f"{FIRST}{NEXT.join(texts)}}},"

    def changes(
        self, after: Mapping[str, Any], given: Mapping[str, Any], before: State
    ) -> list[tuple[int, Edit]]:
        writer, attributes, edits, own = self.writer, before.attributes, [], []
        writer.held = set()
        try:
            # Equality would take True for 1.
            for at in compress(count(), map(is_not, after.values(), before.values.values())):
                old = attributes[at]
                value: Any = after[name := old.name]
                kind = type(value)
                if kind is old.kind and name in given and value is given[name]:
                    own.append(name)
                    model = old.model
                    is_changed = len(value) != len(model) or any(map(is_not, value, model))
                    if not is_changed and kind is dict:
                        is_changed = any(map(is_not, value.values(), model.values()))
                    if not is_changed:
                        continue
                elif kind in BRACKETS:
                    writer.claim(value)
                else:
                    text = f"{quote(name)}:{writer.writers[kind](value)}"
                    if text != old.text:
                        edits.append((at, (0, len(old.text), text)))
                    continue
                edits.append((at, self.write_collection(value, old)))
            # A collection that is still in its place can be held twice only if another was met.
            for name in own if writer.held else ():
                writer.claim(after[name])
        except (KeyError, RecursionError, MemoryError) as error:
            raise Incomparable(f"self.{name} holds {unwritable(error)}") from None
        except Incomparable as cause:
            raise Incomparable(f"self.{name} holds {cause}") from None
        return edits

    def write_collection(self, items: Any, old: Attribute) -> Edit:
        writer, kind, text = self.writer, type(items), old.text
        head = tail = 0
        if kind is set and not {int}.issuperset(map(type, items)):
            changed = writer.in_order(items)
        else:
            items = sorted(items) if kind is set else items
            if old.kind is kind and len(before := old.items) > FEW:
                head = count_alike(items, before, iter)
                most = min(len(items), len(before)) - head
                tail = most and min(most, count_alike(items, before, reversed))
            if kind is not dict:
                changed = writer.each(items[head : len(items) - tail])
            else:
                pairs = [*islice(reversed(items.items()), tail, len(items) - head)]
                changed = [*map(writer.items, reversed(pairs))]
        changed = [part.replace(NEXT_ITEM, ",\\u0020") for part in changed]
        opening, closing = BRACKETS[kind]
        if not head and not tail:
            return 0, len(text), f"{quote(old.name)}:{opening}{NEXT_ITEM.join(changed)}{closing}"
        start, end = old.start, len(text) - len(closing)
        if head == len(before):
            return end, end, NEXT_ITEM.join(["", *changed])
        if head:
            start = len(text) - len(text.split(NEXT_ITEM, head)[-1]) - len(NEXT_ITEM)
            changed.insert(0, "")
        if tail:
            gone = len(before) - head - tail
            end = len(text) - len(text[start:].split(NEXT_ITEM, gone + bool(head))[-1])
            changed.append("")
        return start, end, NEXT_ITEM.join(changed)


def count_alike(new: Any, old: Any, order: Callable[[Any], Iterable[object]]) -> int:
    """How many first items are the same objects. Equality would take True for 1."""
    alike = min(len(new), len(old))
    values = [(new.values(), old.values())] if type(new) is dict else []
    for one, other in ((new, old), *values):
        try:  # noqa: SIM105
            alike = min(alike, indexOf(map(is_not, order(one), order(other)), True))
        except ValueError:
            pass
    return alike
