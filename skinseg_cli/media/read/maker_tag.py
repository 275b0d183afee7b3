"""Reading back the tag that a writer stored in an output. Planning a batch needs this, and none of the kernels."""

from pathlib import Path

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.container import file_url, open_container
from skinseg_cli.media.read.structure import promised_size

OUTPUT_SUFFIXES = (".mp4", ".mkv", ".mov", ".png")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_TAG_KEY = b"Comment\0\0\0\0\0"  # an iTXt keyword, then: not compressed, and in no particular language


def read_tag(path: Path) -> str | None:
    """The tag that a finished output was given; None for any other file, and for an output that was cut short since."""
    suffix = path.suffix.lower()
    try:
        if suffix not in OUTPUT_SUFFIXES or not path.is_file():
            return None
        return _png_tag(path) if suffix == ".png" else _movie_tag(path)
    except (OSError, SkinsegError):
        return None


def _movie_tag(path: Path) -> str | None:
    if promised_size(path) > path.stat().st_size:
        return None
    with open_container(file_url(path), str(path)) as container:
        streams = container.streams
        encoders = (stream.metadata.get("encoder") or stream.metadata.get("ENCODER", "") for stream in streams)
        if streams.audio or any(name.startswith("Lavc") for name in encoders):
            return None  # an edit by ffmpeg inherits the tag, but ours have no sound and do not name their encoder
        return container.metadata.get("comment") or container.metadata.get("COMMENT")


def _png_tag(path: Path) -> str | None:
    """The tag is the chunk after the header."""
    with path.open("rb") as file:
        head = file.read(41)
        if not head.startswith(PNG_SIGNATURE) or head[37:] != b"iTXt":
            return None
        text = file.read(min(int.from_bytes(head[33:37]), 1 << 16))
    return text.removeprefix(PNG_TAG_KEY).decode(errors="replace") if text.startswith(PNG_TAG_KEY) else None
