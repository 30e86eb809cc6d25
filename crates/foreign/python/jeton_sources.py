"""The files that an algorithm is made of, so that a journal can tell when one has changed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_installed(path: str) -> bool:
    return path.startswith(STANDARD_LIBRARY) or "-packages" + os.sep in path


class Sources:
    """What was imported or read while loading, and what a handler could import later."""

    def __init__(self, path: str, opened: set[str]) -> None:
        modules = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
        imported = {file for module in modules if isinstance(file := module.get("__file__"), str)}
        self.loaded = {os.path.abspath(file) for file in (path, *imported, *opened)}
        self.folders = [os.path.abspath(folder) for folder in sys.path]
        self.found: set[str] | None = None

    def files(self) -> set[str]:
        if self.found is None:
            self.found, waiting = set(self.loaded), list(self.loaded)
            while waiting:
                file = waiting.pop()
                if file.lower().endswith(".py") and os.path.isfile(file) and not is_installed(file):
                    more = set(self.importable_by(file)) - self.found
                    self.found |= more
                    waiting += more
        return self.found

    def importable_by(self, file: str) -> Iterator[str]:
        """Any string may be the name of a module too, since `import_module` could be given it."""
        import ast

        try:
            with open(file, "rb") as source:
                tree = ast.parse(source.read())
        except (OSError, SyntaxError, ValueError):
            return
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                stem = "." * node.level + (node.module + "." if node.module else "")
                names = [stem + alias.name for alias in node.names]
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                names = [node.value]
            else:
                continue
            for name in names:
                yield from self.files_of(name, file)

    def files_of(self, name: str, importer: str) -> Iterator[str]:
        """The files that importing the dotted `name` could run."""
        dots = len(name) - len(name.lstrip("."))
        relative = os.path.normpath(os.path.join(importer, *[os.pardir] * dots))
        for stem in [relative] if dots else self.folders:
            for part in name[dots:].split("."):
                stem = os.path.join(stem, part)
                if part.isidentifier():
                    files = (stem + ".py", os.path.join(stem, "__init__.py"))
                    yield from filter(os.path.isfile, files)
                if not part.isidentifier() or not os.path.isdir(stem):
                    break

    def digest(self) -> str:
        from hashlib import sha256

        digest = sha256(sys.version.encode())
        for file in sorted(self.files()):
            # The files of /proc have no size, and change all the time.
            if os.path.isfile(file) and os.path.getsize(file) and os.access(file, os.R_OK):
                with open(file, "rb") as source:
                    while chunk := source.read(1 << 20):
                        digest.update(sha256(chunk).digest())
        return digest.hexdigest()
