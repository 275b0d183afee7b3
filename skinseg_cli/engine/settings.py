"""A config whose parts agree, and whose files can be read."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from skinseg_cli.config import Config, load_config
from skinseg_cli.errors import UsageError

# By name, because a dry run or a finished batch need not wait for Numba and onnxruntime to load.
_READERS = {
    "init": "skinseg_cli.media.labels:read_label",
    "prior": "skinseg_cli.colour.prior:load_prior",
    "calibration": "skinseg_cli.physics.calibration:load_calibration",
    "network": "skinseg_cli.guide.network:load_network",
}


def checked_config(path: Path | None = None, **flags: Any) -> Config:
    """Load the settings, and try each file they name, so that a bad one fails once and not once for every video."""
    config = load_config(path, **flags)
    if config.init_mask and config.method == "static":
        raise UsageError(f"init is {config.init}, but the static method has no tracker to start from a mask")
    for key, file in config.named_files().items():
        resolve_name(_READERS[key])(file)
    return config


def check_kinds(config: Config, wanted: str) -> None:
    """Refuse what is `wanted` of regions, unless the method can tell faces, hands and bodies apart."""
    if config.method != "guided":
        raise UsageError(f"{wanted}: the {config.method} method has no kinds of skin to give; use the guided method")
    if not resolve_name(_READERS["network"])(config.network_file).has_parts:
        raise UsageError(f"{wanted}: {config.network_file} has no output named parts, and so no kinds of skin to give")
