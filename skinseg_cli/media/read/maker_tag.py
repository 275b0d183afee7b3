"""Reading back the tag that a writer stored in an output. Planning a batch needs this, and none of the kernels."""

from pathlib import Path

from PIL import Image

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.container import file_url, open_container
from skinseg_cli.media.read.headers.header import read_header

OUTPUT_SUFFIXES = (".mp4", ".mkv", ".mov", ".png")
PNG_TAG_KEY = "Comment"


def read_tag(path: Path) -> str | None:
    """The tag that a finished output was given; None for any other file, and for an output that was cut short since."""
    suffix = path.suffix.lower()
    try:
        if suffix not in OUTPUT_SUFFIXES or not path.is_file():
            return None
        return _png_tag(path) if suffix == ".png" else _movie_tag(path)
    except (OSError, ValueError, Image.DecompressionBombError, SkinsegError):
        return None


def _movie_tag(path: Path) -> str | None:
    if read_header(path).size > path.stat().st_size:
        return None
    with open_container(file_url(path), str(path)) as container:
        streams = container.streams
        encoders = (stream.metadata.get("encoder") or stream.metadata.get("ENCODER", "") for stream in streams)
        if streams.audio or any(name.startswith("Lavc") for name in encoders):
            return None  # an edit by ffmpeg inherits the tag, but ours have no sound and do not name their encoder
        return container.metadata.get("comment") or container.metadata.get("COMMENT")


def _png_tag(path: Path) -> str | None:
    with Image.open(path, formats=["PNG"]) as image:
        return image.info.get(PNG_TAG_KEY)
