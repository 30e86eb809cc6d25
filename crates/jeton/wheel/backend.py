"""Maturin's build backend, except that `pip wheel` too gets a manylinux tag."""

from collections.abc import Mapping
from typing import Any

import maturin


def __getattr__(hook: str) -> Any:
    return getattr(maturin, hook)


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    # Under pip, maturin tags a wheel `linux` unless it is given this option. With no value, it
    # takes the oldest manylinux that has every symbol which the binary uses.
    arguments = [*maturin.get_maturin_pep517_args(config_settings), "--compatibility"]
    settings = {"maturin.build-args": arguments}
    return str(maturin.build_wheel(wheel_directory, settings, metadata_directory))
