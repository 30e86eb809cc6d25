"""Calls the `jeton` binary, with files that exist only while it runs."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

__tracebackhide__ = True

FOLDER = "\0"
"""Stands in an argument for the temporary folder. No real argument can hold it."""
VERDICT_CODES = (0, 1, 3)


class Error(Exception):
    """Jeton gave no verdict, since the input is bad. The message names the cause."""


def find() -> str:
    """The binary in JETON_BINARY, or the one that was installed with this package."""
    # Pip puts scripts beside the package, or beside the `lib` that holds it.
    prefixes = Path(__file__).parents[1:5]
    folders = [str(prefix / scripts) for prefix in prefixes for scripts in ("bin", "Scripts")]
    path = os.pathsep.join([*folders, *os.get_exec_path()])
    if not (found := os.environ.get("JETON_BINARY") or shutil.which("jeton", path=path)):
        raise Error("cannot find the jeton binary; install the wheel, or name it in JETON_BINARY")
    return found


class Files:
    """The files that a command reads. They are kept in memory, so that a page can be made later."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def add(self, stem: str, suffix: str, content: bytes) -> str:
        """The argument that names a new file with this content."""
        stem = re.sub(r"\W", "_", stem)
        name, taken = stem + suffix, {name.lower() for name in self.contents}
        if name.lower() in taken:
            name = f"{stem}-{len(taken) + 1}{suffix}"
        self.contents[name] = content
        return FOLDER + name

    def call(self, arguments: list[str], output: str = "") -> tuple[str, str, bytes | None]:
        """Standard output, standard error, and the file that the argument `output` names."""
        python = os.environ.get("JETON_PYTHON") or sys.executable
        if any(name.endswith(".py") for name in self.contents):
            # A packed class is bytecode, which only this version of Python reads.
            python = sys.executable
        environment = os.environ | {"JETON_PYTHON": python, "JETON_TEXT_IN_JSON": "1"}
        with TemporaryDirectory(prefix="jeton-") as temporary:
            folder = temporary + "/"
            for name, content in self.contents.items():
                Path(folder, name).write_bytes(content)
            command = [find(), *(argument.replace(FOLDER, folder) for argument in arguments)]
            try:
                done = subprocess.run(command, env=environment, input=b"", capture_output=True)
            except OSError as error:
                raise Error(f"cannot start {command[0]}: {error.strerror}") from None
            path = Path(output.replace(FOLDER, folder))
            written = path.read_bytes() if path.is_file() else None

        def shorten(text: bytes) -> bytes:
            """Reports then say `Mine.py`, and are the same from one call to the next."""
            plain = os.fsencode(folder)
            return text.replace(plain, b"").replace(plain.replace(b"\\", b"\\\\"), b"")

        answer, printed = (
            shorten(it).decode(errors="replace") for it in (done.stdout, done.stderr)
        )
        if done.returncode not in VERDICT_CODES or not answer and not written:
            printed, *cause = re.split("(?m)^error: ", printed, maxsplit=1)
            sys.stderr.write(printed)
            raise Error(cause[0].rstrip() if cause else f"jeton ended with code {done.returncode}")
        return answer, printed, written and shorten(written)
