"""One image file, however it was saved."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from PIL import ExifTags, Image, ImageOps

from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.colour.tags import Colours
from skinseg_cli.media.colour.tone import rgb_to_standard
from skinseg_cli.media.info import MAX_SIDE, check_size
from skinseg_cli.media.read.deep_images import deep_frame, frame_to_rgb
from skinseg_cli.media.read.image_tags import apply_profile, image_colours
from skinseg_cli.media.read.scans import read_scan
from skinseg_cli.media.source import is_picture, is_scan

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF", "TGA")  # none of these starts another program
# A broken file raises any of these.
BROKEN_IMAGE = (
    OSError,
    EOFError,
    KeyError,
    SyntaxError,
    TypeError,
    ValueError,
    RuntimeError,
    struct.error,
    av.FFmpegError,
)


def read_image(path: Path, transfer: str | None = None) -> np.ndarray:
    """(height, width, 3) uint8 sRGB, turned upright, and black where it is transparent."""
    if is_scan(path):
        return read_scan(path, transfer)
    with identify_image(path) as image:
        return image_to_rgb(image, path, image_colours(image, path, transfer))


def list_pictures(folder: Path) -> list[Path]:
    """The pictures directly in a folder, by name, without hidden files."""
    with naming_errors(folder):
        return [path for path in sorted(folder.iterdir()) if is_picture(path) and not path.name.startswith(".")]


@contextmanager
def identify_image(path: Path) -> Iterator[Image.Image]:
    """An image whose pixels are not yet read. Pillow's errors, in the block too, become ones that name the file."""
    try:
        if path.exists() and not path.is_file():
            raise SkinsegError(f"{path}: not a file")
        # Given a name, Pillow maps a plain TIFF into memory, and then garbles one that is stored sideways.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            check_size(path, *image.size)
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise SkinsegError(f"{path}: larger than the limit of {MAX_SIDE} pixels a side") from error
    except Image.UnidentifiedImageError as error:
        reason = "not a picture of a kind that is read" if path.stat().st_size else "the file is empty"
        raise SkinsegError(f"{path}: {reason}") from error
    except BROKEN_IMAGE as error:
        reason = getattr(error, "strerror", None) or f"the picture is truncated or damaged ({error})"
        raise SkinsegError(f"{path}: {reason}") from error


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """An image's own pixels, turned upright."""
    with identify_image(path) as image:
        if _is_turned(image):
            ImageOps.exif_transpose(image, in_place=True)
        yield image


def image_to_rgb(image: Image.Image, path: Path, colours: Colours | None) -> np.ndarray:
    """An image's current frame, as `read_image` gives it."""
    if colours and not colours.is_standard and (frame := deep_frame(image, path)):
        rgb = frame_to_rgb(frame, str(path), colours)
        return _on_black(rgb, image) if image.has_transparency_data else rgb
    if _is_turned(image):
        image = ImageOps.exif_transpose(image)  # a copy: an animation draws its next frame on this one
    if image.mode.startswith("I;16"):
        rgb = np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
    elif image.mode in {"I", "F"}:
        rgb = np.dstack([deep_grey(image)] * 3)
    else:
        opaque = image.convert("RGBA") if image.mode == "P" else image  # else Pillow warns of a palette's alpha
        opaque = opaque if opaque.mode in {"RGB", "CMYK"} else opaque.convert("RGB")
        rgb = np.array(apply_profile(opaque, None if colours else image.info.get("icc_profile")))
    if colours and not colours.is_standard:
        rgb = np.dstack(list(rgb_to_standard(list(np.moveaxis(rgb, -1, 0)), colours)))
    return _on_black(rgb, image) if image.has_transparency_data else rgb


def fit_to(rgb: np.ndarray, width: int, height: int) -> np.ndarray:
    return rgb if rgb.shape[:2] == (height, width) else np.asarray(Image.fromarray(rgb).resize((width, height)))


def deep_grey(image: Image.Image) -> np.ndarray:
    """Pillow would clip 16-bit and floating-point grey instead of scaling it."""
    values = np.asarray(image)
    scaled = values * 255 + 0.5 if image.mode == "F" and values.max() <= 1 else values
    return (scaled / 256 if scaled.max() >= 256 else scaled).clip(0, 255).astype(np.uint8)


def _is_turned(image: Image.Image) -> bool:
    image.load()  # which turns a TIFF
    return image.getexif().get(ExifTags.Base.Orientation, 1) != 1


def _on_black(rgb: np.ndarray, image: Image.Image) -> np.ndarray:
    flat = Image.new("RGB", image.size)
    flat.paste(Image.fromarray(rgb), mask=image.convert("RGBA"))
    return np.array(flat)
