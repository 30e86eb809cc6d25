"""Makes a report's text the message of an `assert` that fails on it. Pytest loads this itself."""

from __future__ import annotations

from typing import Any

from .reports import Report


def pytest_runtest_makereport(call: Any) -> None:
    if call.excinfo is None or not isinstance(error := call.excinfo.value, AssertionError):
        return
    # Pytest keeps each value of an assertion in a local variable, and explains the failure with
    # one short line for each. A report whose line is there took part in it.
    frame, message = call.excinfo.traceback[-1].frame, str(error)
    values = [*frame.f_globals.values(), *frame.f_locals.values()]
    reports = [value for value in values if isinstance(value, Report) and repr(value) in message]
    if texts := dict.fromkeys(map(str, reports)):
        error.args = ("\n\n".join([message, *texts]),)
