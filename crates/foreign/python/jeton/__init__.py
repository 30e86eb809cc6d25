"""Write a distributed algorithm as a class, then check, run, sweep or search it.

An algorithm that the binary runs sees only `node.py`, which the binary supplies as `jeton`.
"""

from .binary import Error as Error
from .commands import check as check
from .commands import run as run
from .commands import search as search
from .commands import sweep as sweep
from .node import *  # noqa: F403
from .reports import CheckReport as CheckReport
from .reports import RunReport as RunReport
from .reports import SearchReport as SearchReport
from .reports import SweepReport as SweepReport
