"""Skin masks and per-frame metrics from video, while the light changes."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skinseg_cli.api import Result, Segmenter, segment
    from skinseg_cli.config import Config
    from skinseg_cli.errors import SkinsegError, UsageError
    from skinseg_cli.fitting.calibrate import calibrate
    from skinseg_cli.measures.frame_metrics import Metrics
    from skinseg_cli.measures.region_rows import Region

# Otherwise onnxruntime, as it loads, stores an identifier in the user's home and starts to report to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["Config", "Metrics", "Region", "Result", "Segmenter", "SkinsegError", "UsageError", "calibrate", "segment"]

# Each name is imported on first use, so that `skinseg --help` never loads NumPy or Numba.
_MODULES = {
    "Config": "config",
    "Metrics": "measures.frame_metrics",
    "Region": "measures.region_rows",
    "Result": "api",
    "Segmenter": "api",
    "SkinsegError": "errors",
    "UsageError": "errors",
    "calibrate": "fitting.calibrate",
    "segment": "api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
