"""A guide's ONNX file: a picture in, coarse maps of skin and of its parts out. docs/model-card.md has the interface."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from skinseg_cli.errors import UsageError
from skinseg_cli.files import naming_errors

DEFAULT_STRIDE, MAX_STRIDE = 32, 64
PARTS_CHANNELS = 5
_MAX_THREADS = 4  # more do not help so small a network


class Answer(NamedTuple):
    """Each map covers the picture that the network saw, on a grid of the network's choosing."""

    skin: np.ndarray  # (rows, columns) float32: log odds
    parts: np.ndarray | None  # (5, rows, columns): logits of face, hand and body; x and y to the part's centre


class Network:
    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(threads, _MAX_THREADS)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it would plan a block of its own for each size of window
        options.log_severity_level = 4
        self._path = path
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower class
            raise UsageError(f"{path}: not an ONNX model that onnxruntime can load ({_reason(error)})") from error
        inputs, outputs = self._session.get_inputs(), [output.name for output in self._session.get_outputs()]
        if [(given.type, len(given.shape)) for given in inputs] != [("tensor(uint8)", 4)]:
            found = ", ".join(f"{given.type} {given.shape}" for given in inputs)
            raise self._misfit(f"it takes {found}; expected one input of uint8 RGB, (1, height, width, 3)")
        if "skin" not in outputs:
            raise self._misfit(f"its outputs are {', '.join(outputs)}; expected one named skin")
        stride = self._session.get_modelmeta().custom_metadata_map.get("stride", str(DEFAULT_STRIDE))
        if not (stride.isdecimal() and 1 <= int(stride) <= MAX_STRIDE):
            raise self._misfit(f"its metadata's stride is {stride}; expected 1 to {MAX_STRIDE}")
        self.stride, self.has_parts = int(stride), "parts" in outputs  # the input's sides are multiples of the stride
        self._input, self._outputs = inputs[0].name, ["skin", "parts"][: 1 + self.has_parts]

    def __call__(self, rgb: np.ndarray) -> Answer:
        try:
            maps = self._session.run(self._outputs, {self._input: rgb[None]})
        except Exception as error:
            raise self._misfit(f"it fails on a picture of {rgb.shape[1]}x{rgb.shape[0]} ({_reason(error)})") from error
        for name, found, channels in zip(self._outputs, maps, (1, PARTS_CHANNELS), strict=False):
            if np.shape(found)[:-2] != (1, channels) or not found.size or found.dtype != np.float32:
                raise self._misfit(f"its {name} is {np.shape(found)}; expected float32, (1, {channels}, rows, columns)")
            if np.isnan(found).any():
                raise self._misfit(f"its {name} holds values that are not numbers")
        return Answer(maps[0][0, 0], maps[1][0] if self.has_parts else None)

    def _misfit(self, reason: str) -> UsageError:
        return UsageError(f"{self._path}: not a guide, as {reason}")


def load_network(path: Path, threads: int = 1) -> Network:
    """Loaded once for all the videos of a process, unless the file changes."""
    with naming_errors(path):
        return _load(path, threads, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _load(path: Path, threads: int, modified: int) -> Network:
    return Network(path, threads)


def _reason(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())
