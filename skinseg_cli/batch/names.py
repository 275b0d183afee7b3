"""What outputs are called, where the user did not spell it out."""

import os
from pathlib import Path

from skinseg_cli.media.sequence import is_pattern, is_sequence, numbered, own_number, sequence_name, without_places
from skinseg_cli.media.source import Source, is_picture
from skinseg_cli.outputs.catalogue import MASKS, Output

SEQUENCE_NAME = "matte.%04d.png"


def input_name(path: Path) -> Path:
    """The name, without an extension, of a video, a sequence or a disc that was itself given as an input."""
    if path.is_dir():
        return disc_name(path, Path())
    if is_sequence(path):
        return Path(sequence_name(path) or path.resolve().parent.name)
    return Path(path.stem)


def disc_name(folder: Path, name: Path) -> Path:
    """Every disc's folder is called VIDEO_TS, so its outputs take the name of the folder above."""
    absolute = Path(os.path.normpath(folder.absolute()))
    if absolute.name.upper() == "VIDEO_TS":
        absolute, name = absolute.parent, name.parent
    return name if name.name else Path(absolute.name or "disc")


def video_name(source: Source, name: Path) -> str:
    """Each title of a disc has its own."""
    return str(name) if source.title is None else f"{name}.title{source.title:02}"


def name_in_folder(source: Source, name: Path, output: Output, mask_format: str | None) -> str:
    still = _is_still(source.path)
    stem, usual = (without_places(str(name)), "png") if still else (video_name(source, name), "mp4")
    if output != MASKS:
        return f"{stem}{output.infix}{output.suffix or f'.{usual}'}"
    return f"{stem}/{SEQUENCE_NAME}" if mask_format == "png" and not still else f"{stem}.{mask_format or usual}"


def numbered_as_source(source: Source, path: Path) -> Path:
    """`plate.1001.png` gives `matte.1001.png`: from a sequence to `matte.png`, or from that still to a pattern."""
    if is_pattern(path):
        number = own_number(source.path) if _is_still(source.path) else None
        return path if number is None else numbered(path, number)
    one_frame = isinstance(source.start, int) and source.end == source.start + 1
    if is_picture(path) and is_sequence(source.path) and not one_frame:
        return path.with_stem(f"{path.stem}.%04d")
    return path


def _is_still(path: Path) -> bool:
    if not is_picture(path) or is_sequence(path):
        return False
    from skinseg_cli.media.read.animation import is_animation  # it loads Numba, which planning videos does without

    return not is_animation(path)
