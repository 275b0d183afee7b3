"""The colour tags of image files, which Pillow does not pass on."""

import io
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms

from skinseg_cli.media.colour import codes
from skinseg_cli.media.colour.tags import Colours
from skinseg_cli.media.read.container import file_url, open_container
from skinseg_cli.media.read.headers.facts import read_at


def image_colours(image: Image.Image, path: Path, transfer: str | None) -> Colours | None:
    """What the file's code points, or the user's `transfer`, say. None leaves it to an ICC profile, or else to sRGB."""
    profile = image.info.get("icc_profile") or b""
    points = _png_code_points(path) if image.format == "PNG" else b""
    if not points and image.format == "AVIF" and not profile:
        points = _avif_code_points(path)
    points = points or _icc_hdr_code_points(profile)
    primaries, stated, _, full_range = points if len(points) == 4 else (codes.UNSPECIFIED, codes.UNSPECIFIED, 0, 1)
    if transfer:
        stated = codes.TRANSFERS[transfer]
    elif not points and not profile and "srgb" not in image.info and image.info.get("gamma") == 1:
        stated = codes.LINEAR
    elif not points:
        return None
    colours = Colours.tagged(stated, primaries, limited_rgb=not full_range)
    return None if colours.is_standard and not points else colours


def apply_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    """From RGB or CMYK to sRGB. Phones save Display P3 and cameras Adobe RGB, in which skin has other numbers."""
    if profile and (transform := _to_srgb(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, which is known by its effect: its name is also in those of linear profiles."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:  # a grey or broken profile, which viewers ignore too
        return None
    if mode != "RGB":
        return transform
    probe = np.ascontiguousarray(32 + 48 * np.indices((5, 5, 5), np.uint8).reshape(3, 1, -1).T)
    return transform if np.abs(np.asarray(transform.apply(Image.fromarray(probe)), int) - probe).max() > 2 else None


def _png_code_points(path: Path) -> bytes:
    """The cICP chunk: primaries, transfer, matrix and range."""
    with path.open("rb") as file:
        at = 8
        while (chunk := read_at(file, at, 12))[4:8] not in {b"", b"IDAT"}:
            if chunk[4:8] == b"cICP":
                return chunk[8:]
            at += 12 + int.from_bytes(chunk[:4])
    return b""


def _avif_code_points(path: Path) -> bytes:
    """Pillow has already undone the matrix and the range."""
    with open_container(file_url(path), str(path)) as container:
        codecs = (stream.codec_context for stream in container.streams.video)
        return next((bytes([codec.color_primaries, codec.color_trc, 0, 1]) for codec in codecs), b"")


def _icc_hdr_code_points(profile: bytes) -> bytes:
    """An HDR profile names its curve in a `cicp` tag, which Little CMS does not use."""
    for at in range(132, min(132 + 12 * int.from_bytes(profile[128:132]), len(profile)), 12):
        if profile[at : at + 4] == b"cicp":
            points = profile[int.from_bytes(profile[at + 4 : at + 8]) + 8 :][:4]
            if len(points) == 4 and points[1] in codes.HDR_TRANSFERS:
                return points[:2] + b"\0\1"
    return b""
