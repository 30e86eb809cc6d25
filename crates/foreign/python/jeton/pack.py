"""Turns a live class into a file that the binary can load.

The class may come from a notebook's cell or a test function, and its module may do anything on
import. So no source is run again: cloudpickle copies the class as it is now, with the user's own
functions, classes and values that it reaches. Installed modules are imported by name.
"""

from __future__ import annotations

import dis
import functools
import io
import linecache
import marshal
import os
import sys
from collections import deque
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle  # type: ignore[import-untyped]

from . import node
from .binary import Error
from .stated import stated

__tracebackhide__ = True

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
CACHED_FUNCTION = type(functools.cache(len))
DISPATCHER = functools.singledispatch(len).__code__  # type: ignore[attr-defined]


def pack(cls: type[node.Node] | None, properties: list[Any]) -> bytes:
    """A Python file that defines `cls`, the properties beside it, and `properties`."""
    stream = io.BytesIO()
    Packer(stream, cls).write([*([cls] if cls else []), *stated(cls, properties)])
    loader = Path(__file__).with_name("unpack.py").read_text(encoding="utf-8")
    about = sys.modules.get(cls.__module__).__doc__ if cls else None
    path = [os.path.abspath(folder) for folder in sys.path]
    call = f"globals().pop('unpack')(globals(), {path!a}, {stream.getvalue()!a})"
    return f"{loader}\n__doc__ = {about!a}\n{call}\n".encode()


class Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes the pickles that `unpack` reads.

    The globals of the user's functions follow one by one, after the classes that hold those
    functions are whole. So a failure can name its global, and no set is built of instances whose
    class still lacks its `__hash__`.
    """

    def __init__(self, stream: io.BytesIO, cls: type | None) -> None:
        super().__init__(stream)
        nodes = [base for base in (cls.__mro__ if cls else ()) if issubclass(base, node.Node)]
        self.packages = {base.__module__.partition(".")[0] for base in nodes} | {"__main__"}
        self.classes: list[type] = []
        self.functions: list[FunctionType] = []
        self.spaces: dict[int, dict[str, Any]] = {}
        self.waiting: deque[tuple[Any, str, object]] = deque()
        """Each is a global of a function, or an attribute of anything else."""

    def write(self, members: list[Any]) -> None:
        self.waiting += [(None, member.__name__, member) for member in members]
        while self.waiting:
            owner, name, _ = entry = self.waiting.popleft()
            try:
                self.dump(entry)
            except Error:
                raise
            except Exception as cause:
                user = f", which {getattr(owner, '__name__', owner)} uses," if owner else ""
                raise Error(f"{name}{user} cannot be copied to Jeton: {cause}") from None
        # Only this process has the text of a notebook's cells, which tracebacks quote.
        files = {function.__code__.co_filename for function in self.functions}
        cells = {file: linecache.getlines(file) for file in files if not os.path.isfile(file)}
        self.dump(None)
        self.dump((self.classes, self.functions, cells))

    def is_own(self, module: str | None) -> bool:
        """Whether the user wrote `module`."""
        package = (module or "").partition(".")[0]
        if package == __package__ or package in sys.stdlib_module_names:
            return False
        # A namespace package has no file, and neither has a part of a compiled module.
        files = [getattr(sys.modules.get(it or ""), "__file__", None) for it in (module, package)]
        file = next(filter(None, files), ".py")
        is_installed = file.startswith(STANDARD_LIBRARY) or "-packages" + os.sep in file
        return package in self.packages or file.endswith(".py") and not is_installed

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # Cloudpickle would drop the file's name, which tracebacks need.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, FunctionType) and self.is_own(value.__globals__.get("__name__")):
            return super().reducer_override(self.without_globals(value))
        if recipe := self.remade(value):
            return recipe
        if isinstance(value, ModuleType) and self.is_own(value.__name__):
            names = [it for it in vars(value) if it.isidentifier() and not it.startswith("__")]
            self.waiting += [(value, name, getattr(value, name)) for name in names]
            return ModuleType, (value.__name__,)
        if isinstance(value, type) and self.is_own(value.__module__):
            self.note_class(value)
        elif not isinstance(value, FunctionType) or not self.is_own(value.__module__):
            return super().reducer_override(value)
        # The user's class, or the wrapper that a library's decorator put round a function.
        module = sys.modules.get(value.__module__)
        if module is None or module.__name__ in cloudpickle.list_registry_pickle_by_value():
            return super().reducer_override(value)
        cloudpickle.register_pickle_by_value(module)
        try:
            return super().reducer_override(value)
        finally:
            cloudpickle.unregister_pickle_by_value(module)

    def remade(self, value: Any) -> Any:
        """How to make anew what holds a cache or a lock, or would be looked up in its module."""
        if isinstance(value, TypeVar):
            return TypeVar, (value.__name__,)
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, functools.singledispatchmethod):
            return functools.singledispatchmethod, (value.func,), {"dispatcher": value.dispatcher}
        if isinstance(value, CACHED_FUNCTION) and self.is_own(value.__module__):
            return functools.lru_cache(**value.cache_parameters()), (value.__wrapped__,)
        if getattr(value, "__code__", None) is DISPATCHER and self.is_own(value.__module__):

            def register(function: Any, cases: dict[type, Any]) -> None:
                for kind, case in cases.items():
                    function.register(kind, case)

            cases = dict(value.registry)
            return functools.singledispatch, (cases[object],), cases, None, None, register
        return None

    def note_class(self, cls: type) -> None:
        self.classes.append(cls)
        if issubclass(cls, Enum):
            # Cloudpickle drops what an enum's `__init__` gave its members.
            for member in cls:
                own = [name for name in vars(member) if not name.endswith("_")]
                self.waiting += [(member, name, vars(member)[name]) for name in own]

    def without_globals(self, function: FunctionType) -> FunctionType:
        code, original = without_pytest(function.__code__), function.__globals__
        header = {"__name__": "packed", "__package__": original.get("__package__")}
        space = self.spaces.setdefault(id(original), header)
        for name in dict.fromkeys(globals_read(code)):
            if name in original:
                if isinstance(original[name], ModuleType):
                    # Cloudpickle looks here for the submodules that a function needs.
                    space[name] = original[name]
                self.waiting.append((function, name, original[name]))
            elif name in ("globals", "eval"):
                raise Error(f"{function.__name__} calls {name}(), so what it uses is unknown")
        copy = FunctionType(code, space, None, function.__defaults__, function.__closure__)
        for name in ("__name__", "__qualname__", "__doc__", "__kwdefaults__", "__dict__"):
            setattr(copy, name, getattr(function, name))
        self.functions.append(function)
        return copy


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def globals_read(code: CodeType) -> Iterator[str]:
    for part in nested(code):
        for instruction in dis.get_instructions(part):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME", "DELETE_GLOBAL"):
                yield instruction.argval


def without_pytest(code: CodeType) -> CodeType:
    """Pytest rewrites each `assert` to call pytest, which is slow to import. This undoes that."""
    if not any("@pytest_ar" in part.co_names for part in nested(code)):
        return code
    for part in nested(compiled(code.co_filename, "".join(linecache.getlines(code.co_filename)))):
        if (part.co_name, part.co_firstlineno) == (code.co_name, code.co_firstlineno):
            return part
    raise Error(f"{code.co_filename} has changed since pytest read it")


@functools.lru_cache(maxsize=8)
def compiled(file: str, source: str) -> CodeType:
    return compile(source, file, "exec", dont_inherit=True)
