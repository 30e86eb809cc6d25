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
import re
import sys
from collections import deque
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from . import node
from .binary import Error

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
CACHED_FUNCTION = type(functools.cache(len))
OUTPUT_HISTORY = re.compile(r"_+|_\d+")
"""The names under which IPython keeps what earlier cells showed."""


def pack(cls: type[node.Node] | None, properties: list[Any]) -> bytes:
    """A Python file that defines `cls`, the properties beside it, and `properties`."""
    for given in properties:
        if not is_property(given):
            raise TypeError(f"a property needs a decorator such as @always, and {given!r} has none")
    beside = properties_beside(cls) if cls else []
    members = [*([cls] if cls else []), *{id(it): it for it in beside + properties}.values()]
    stream = io.BytesIO()
    Packer(stream, cls).write(members)
    loader = Path(__file__).with_name("unpack.py").read_text(encoding="utf-8")
    about = sys.modules.get(cls.__module__).__doc__ if cls else None
    path = [os.path.abspath(folder) for folder in sys.path]
    call = f"globals().pop('unpack')(globals(), {path!a}, {stream.getvalue()!a})"
    return f"{loader}\n__doc__ = {about!a}\n{call}\n".encode()


def is_property(value: object) -> bool:
    return isinstance(value, FunctionType) and hasattr(value, "__jeton__")


def properties_beside(cls: type) -> list[Any]:
    """Those of the module, notebook or running function that defines `cls` or one of its bases."""
    found: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if issubclass(base, node.Node) and base is not node.Node:
            for space in scopes_of(base):
                found |= {name: value for name, value in space.items() if is_property(value)}
    return [value for name, value in found.items() if not OUTPUT_HISTORY.fullmatch(name)]


def scopes_of(cls: type) -> Iterator[dict[str, Any]]:
    """The variables around the definition of `cls`, outermost first."""
    methods = [value for value in vars(cls).values() if isinstance(value, FunctionType)]
    spaces = [method.__globals__ for method in methods]
    spaces.append(getattr(sys.modules.get(cls.__module__), "__dict__", {}))
    module = next((space for space in spaces if space.get("__name__") == cls.__module__), {})
    yield module
    functions = re.findall(r"(\w+)\.<locals>", cls.__qualname__)
    frames = []
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals is module and frame.f_code.co_name in functions:
            frames.append(frame)
        frame = frame.f_back
    yield from (dict(frame.f_locals) for frame in reversed(frames))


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
        if isinstance(value, CACHED_FUNCTION) and self.is_own(value.__module__):
            return functools.lru_cache(**value.cache_parameters()), (value.__wrapped__,)
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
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

    def note_class(self, cls: type) -> None:
        self.classes.append(cls)
        if issubclass(cls, Enum):
            # Cloudpickle drops what an enum's `__init__` gave its members.
            for member in cls:
                own = [name for name in vars(member) if not name.endswith("_")]
                self.waiting += [(member, name, vars(member)[name]) for name in own]

    def without_globals(self, function: FunctionType) -> FunctionType:
        code, original = without_pytest(function.__code__), function.__globals__
        header = {"__name__": "algorithm", "__package__": original.get("__package__")}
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
