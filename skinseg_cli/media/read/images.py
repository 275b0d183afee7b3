"""Still pictures, however they were saved."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.info import MAX_SIDE, check_size
from skinseg_cli.media.source import PICTURE_SUFFIXES

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF", "TGA")  # none of these starts another program

# Pillow warns of large pictures, which `check_size` refuses, and of odd metadata, which does not change the pixels.
warnings.filterwarnings("ignore", module=r"PIL\.")


def read_image(path: Path) -> np.ndarray:
    """(height, width, 3) uint8 sRGB, turned upright, and black where it is transparent."""
    with open_image(path) as image:
        if image.mode.startswith(("I", "F")):
            return np.dstack([deep_grey(image)] * 3)
        if not image.has_transparency_data:
            return np.array(_in_srgb(image))
        flat = Image.new("RGB", image.size)
        flat.paste(_in_srgb(image), mask=image.convert("RGBA"))
        return np.array(flat)


def list_pictures(folder: Path) -> list[Path]:
    """The pictures directly in a folder, by name, without hidden files."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise SkinsegError(f"{folder}: {error.strerror}") from error
    return [path for path in paths if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")]


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    try:
        if path.exists() and not path.is_file():
            raise SkinsegError(f"{path}: not a file")
        # Given a name, Pillow maps a plain TIFF into memory, and then garbles one that is stored sideways.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            check_size(path, *image.size)
            image.load()
            if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
                ImageOps.exif_transpose(image, in_place=True)
            yield image
    except Image.DecompressionBombError as error:
        raise SkinsegError(f"{path}: larger than the limit of {MAX_SIDE} pixels a side") from error
    except Image.UnidentifiedImageError as error:
        raise SkinsegError(f"{path}: {'not a picture' if path.stat().st_size else 'the file is empty'}") from error
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises all three for a broken file
        reason = getattr(error, "strerror", None) or f"the picture is truncated or damaged ({error})"
        raise SkinsegError(f"{path}: {reason}") from error


def _in_srgb(image: Image.Image) -> Image.Image:
    """Phones save Display P3 and cameras Adobe RGB, in which skin has other numbers."""
    profile = image.info.get("icc_profile")
    if image.mode not in {"RGB", "CMYK"}:
        image = image.convert("RGB")
    if profile and b"sRGB" not in profile:
        from PIL import ImageCms

        try:
            return (
                ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB")
                or image
            )
        except ImageCms.PyCMSError:  # a grey or broken profile, which viewers ignore too
            pass
    return image if image.mode == "RGB" else image.convert("RGB")


def deep_grey(image: Image.Image) -> np.ndarray:
    """Pillow would clip 16-bit and floating-point grey instead of scaling it."""
    values = np.asarray(image)
    scaled = values * 255 + 0.5 if image.mode == "F" and values.max() <= 1 else values
    return (scaled / 256 if scaled.max() >= 256 else scaled).clip(0, 255).astype(np.uint8)
