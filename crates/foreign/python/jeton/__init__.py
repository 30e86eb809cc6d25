"""The package that the wheel installs. An algorithm that Jeton runs sees only `node.py`."""

from .node import *  # noqa: F403
