"""Builds the shim from the first line of input, so that nothing has to be installed."""

import sys

# The working folder may hold a json.py or a random.py that nobody asked to run.
sys.path[:] = [entry for entry in sys.path if entry]

import json  # noqa: E402
import signal  # noqa: E402
from types import ModuleType  # noqa: E402

# Ctrl-C is for Jeton, and needs no traceback from here.
signal.signal(signal.SIGINT, signal.SIG_DFL)
given = json.loads(sys.stdin.buffer.readline())
for name, text in given["modules"]:
    sys.modules[name] = ModuleType(name)
    exec(compile(text, f"<{name}>", "exec"), vars(sys.modules[name]))
sys.modules["jeton_serve"].main(given["path"], given["source"], given["seconds"])
