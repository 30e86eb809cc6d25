import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest


@pytest.fixture
def examples():
    return Path(__file__).parents[4] / "examples"


@pytest.fixture
def python(tmp_path):
    """Writes modules to an empty folder, runs Python there, and gives all that it printed."""

    def python(*arguments, **modules):
        for name, text in modules.items():
            (tmp_path / f"{name}.py").write_text(dedent(text))
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        return done.stdout + done.stderr

    return python
