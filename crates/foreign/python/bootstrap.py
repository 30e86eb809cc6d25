"""Builds the shim from the first line of input, so that nothing has to be installed.

Any version of Python can compile this file, so that an old one gets as far as the message.
"""

import sys

# The working folder may hold a json.py or a random.py that nobody asked to run.
sys.path[:] = [entry for entry in sys.path if entry]

import signal  # noqa: E402

# Ctrl-C ends this process without a traceback, and Jeton starts another if it still needs one.
signal.signal(signal.SIGINT, signal.SIG_DFL)
if sys.platform != "win32":
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])

import json  # noqa: E402
from types import ModuleType  # noqa: E402

OLDEST = (3, 10)

given = json.loads(getattr(sys.stdin, "buffer", sys.stdin).readline() or sys.exit())
if sys.version_info < OLDEST:
    found = sys.executable + " is Python " + sys.version.split()[0]
    print(json.dumps({"refused": found + "; install 3.10 or later, or name it in JETON_PYTHON"}))
    sys.exit()
for name, text in given.pop("modules"):
    sys.modules[name] = ModuleType(name)
    exec(compile(text, "<" + name + ">", "exec"), vars(sys.modules[name]))


def command(*arguments, **options):  # type: (object, object) -> None
    raise RuntimeError("Jeton is loading this file; put the call under if __name__ == '__main__'")


# A script that checks itself imports these from the wheel's package.
vars(sys.modules["jeton"]).update(dict.fromkeys(["check", "run", "search", "sweep"], command))
sys.modules["jeton_serve"].main(**given)
