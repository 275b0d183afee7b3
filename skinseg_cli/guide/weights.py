"""Where the bundled networks are. A batch needs their bytes for its fingerprints, without loading onnxruntime."""

from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "data"


def bundled_files(network: str) -> list[Path]:
    return [_FOLDER / f"guide-{name}.onnx" for name in (("small", "large") if network == "both" else (network,))]
