"""A node's state as JSON text, read and written one attribute at a time.

A step changes little of a large state. So the text of each attribute and of each item is parsed
once, and only what a handler has replaced is written again. Whitespace marks the parts: a carriage
return comes before each attribute, and a space between the items of an attribute.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice
from operator import indexOf, is_not
from typing import Any

from jeton_values import Incomparable, Reader, Writer, quote, unwritable

FIRST, NEXT, NEXT_ITEM = '"state":{\r', ",\r", ", "
BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    set: ('{"$set":[', "]}"),
    dict: ('{"$dict":[', "]}"),
}
"""The collections whose items are marked."""
NOT_SHARED = object()
FEW = 8
"""So few items take less time to write than to compare."""
KEY_LENGTH = 96
LONGEST_KEPT = 1 << 10
"""A longer state seldom recurs whole."""

parse = json.JSONDecoder().raw_decode


class Memo(dict[str, Any]):
    """What each text means. A handler cannot change any of that."""

    MOST_CHARACTERS = 1 << 22

    def __init__(self, read: Callable[[str], Any]) -> None:
        self.read, self.characters = read, 0

    def __missing__(self, text: str) -> Any:
        return self.keep(text, self.read(text))

    def keep(self, text: str, meaning: Any, characters: int = 0) -> Any:
        self.characters += characters or len(text)
        if self.characters > self.MOST_CHARACTERS:
            self.clear()
            self.characters = 0
        self[text] = meaning
        return meaning


class Mutable(Exception):
    """An item must be built afresh for each step."""


class Attribute:
    """One attribute, as its text says."""

    __slots__ = ("build", "items", "kind", "name", "text", "value")

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = sys.intern(name), text
        self.value: Any = NOT_SHARED
        """Its value, if all steps can share that."""
        self.build: Callable[[], object] | None = None
        """Or else what makes a new one."""
        self.kind: type | None = None
        self.items: Any = ()
        """The items of a collection of that kind, if all steps can share those."""


State = tuple[dict[str, Any], list[Any], dict[str, Attribute]]
"""The values in order, the attributes that each step must build, and all of them by name."""
UNKNOWN = Attribute("", "")


class States:
    """Reads and writes the member `"state":{..},` of a line of the protocol."""

    def __init__(self, reader: Reader, writer: Writer) -> None:
        self.reader, self.writer = reader, writer
        self.known, self.attributes = Memo(self.read), Memo(self.read_attribute)
        self.latest = Memo(self.read_attribute)
        """The last large collection that began in each way."""
        self.items = Memo(lambda text: self.read_frozen(text, reader.read))
        self.pairs = Memo(lambda text: self.read_frozen(text, reader.read_all))

    def get(self, text: str) -> State:
        state: State = self.known[text] if len(text) <= LONGEST_KEPT else self.read(text)
        return state

    def read(self, text: str) -> State:
        if text and not text.startswith(FIRST):
            # Jeton has put it together after a restart, without the marks.
            members = parse(text, text.index("{"))[0].items()
            text = self.write({name: self.reader.read(data) for name, data in members}, {})
        values, mutable, named, text = {}, [], {}, text[len(FIRST) : -2]
        for attribute in map(self.attributes.__getitem__, text.split(NEXT) if text else ()):
            values[attribute.name], named[attribute.name] = attribute.value, attribute
            if attribute.build:
                mutable.append(attribute)
        return values, mutable, named

    def read_attribute(self, text: str) -> Attribute:
        name, colon = parse(text)
        attribute, reader = Attribute(name, text), self.reader
        for kind, (opening, closing) in BRACKETS.items() if text[-1] in "]}" else ():
            if text.startswith(opening, colon + 1):
                try:
                    shared = self.read_items(kind, text, colon + 1 + len(opening), len(closing))
                except Mutable:
                    break
                # A copy of a set may iterate in another order than a set built item by item.
                attribute.build = partial(set, shared) if kind is set else shared.copy
                attribute.kind, attribute.items = kind, shared
                if len(shared) > FEW:
                    self.latest.keep(text[:KEY_LENGTH], attribute, len(text))
                return attribute
        data, reader.is_frozen = parse(text, colon + 1)[0], True
        value = reader.read(data)
        if reader.is_frozen:
            attribute.value = value
        else:
            attribute.build = partial(reader.read, data)
        return attribute

    def read_items(self, kind: type, text: str, start: int, closing: int) -> Any:
        """The items from `start` on. They often differ from some earlier ones only at the end."""
        shared: Any = {} if kind is dict else []
        new, near = text[:-closing] + NEXT_ITEM, self.latest.get(text[:KEY_LENGTH])
        if near and near.kind is kind:
            old = near.text[:-closing] + NEXT_ITEM
            if new.startswith(old) or old.startswith(new):
                shared, start = near.items.copy(), len(old)
                for _ in range(old.count(NEXT_ITEM, len(new))):
                    _ = shared.popitem() if kind is dict else shared.pop()
        texts = text[start:-closing].split(NEXT_ITEM) if start < len(text) - closing else ()
        if kind is dict:
            shared.update(map(self.pairs.__getitem__, texts))
        else:
            shared.extend(map(self.items.__getitem__, texts))
        return shared

    def read_frozen(self, text: str, read: Callable[[Any], object]) -> object:
        self.reader.is_frozen = True
        value = read(parse(text)[0])
        # A collection tells one NaN from another by identity alone.
        if not self.reader.is_frozen or '"$float":"nan"' in text:
            raise Mutable
        return value

    def write(self, values: Mapping[str, Any], before: Mapping[str, Attribute]) -> str:
        writers, texts = self.writer.writers, []
        self.writer.held = set()
        try:
            for name, value in values.items():
                old = before.get(name, UNKNOWN)
                if value is old.value:
                    texts.append(old.text)
                elif type(value) in BRACKETS:
                    texts.append(self.write_collection(name, value, old))
                else:
                    texts.append(f"{quote(name)}:{writers[type(value)](value)}")
        except (KeyError, RecursionError, MemoryError) as error:
            raise Incomparable(f"self.{name} holds {unwritable(error)}") from None
        except Incomparable as cause:
            raise Incomparable(f"self.{name} holds {cause}") from None
        return f"{FIRST}{NEXT.join(texts)}}},"

    def write_collection(self, name: str, value: Any, old: Attribute) -> str:
        writer, kind = self.writer, type(value)
        items, before = writer.claim(value), old.items if old.kind is kind else kind()
        if old.kind is kind and not items and not before:
            return old.text
        are_numbers = kind is set and {int}.issuperset(map(type, value))
        if are_numbers:
            items = sorted(value)
        elif kind is set:
            # In the order in which the handler's set began.
            before = set(before)
        head = count_alike(items, before, iter)
        if old.kind is kind and head == len(items) == len(before):
            return old.text
        opening, closing = BRACKETS[kind]
        opening, tail, texts = f"{quote(name)}:{opening}", 0, []
        if kind is set and not are_numbers:
            changed = writer.in_order(value)
        else:
            if len(before) > FEW:
                texts = old.text[len(opening) : -len(closing)].split(NEXT_ITEM)
                most = min(len(items), len(before)) - head
                tail = most and min(most, count_alike(items, before, reversed))
            else:
                head = 0
            middle = islice(items.items() if kind is dict else items, head, len(items) - tail)
            changed = list(map(writer.items, middle)) if kind is dict else writer.each(middle)
        texts[head : len(texts) - tail] = [text.replace(NEXT_ITEM, ",\\u0020") for text in changed]
        return f"{opening}{NEXT_ITEM.join(texts)}{closing}"


def count_alike(new: Any, old: Any, order: Callable[[Any], Iterable[object]]) -> int:
    """How many first items are the same objects. Equality would take True for 1."""
    count = min(len(new), len(old))
    values = [(new.values(), old.values())] if type(new) is dict else []
    for one, other in ((new, old), *values):
        try:  # noqa: SIM105
            count = min(count, indexOf(map(is_not, order(one), order(other)), True))
        except ValueError:
            pass
    return count
