"""Images that FFmpeg decodes. Pillow keeps 8 bits of colour, too few for linear, log or HDR light."""

from pathlib import Path
from typing import cast

import av
import numpy as np
from av import VideoFrame
from PIL import ExifTags, Image

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.colour.tags import Colours
from skinseg_cli.media.info import check_size
from skinseg_cli.media.read.container import DECODER_OPTIONS, choose_stream, file_url, open_container
from skinseg_cli.media.read.conversion import Converter
from skinseg_cli.pixels import to_rgb


def deep_frame(image: Image.Image, path: Path) -> VideoFrame | None:
    """The picture at its full depth. None where it has no more, or Pillow must turn it or piece it together."""
    if getattr(image, "is_animated", False):
        return None
    if image.format == "PNG":  # asking Pillow for its EXIF would decode it
        return None if "exif" in image.info else decode_image(path.read_bytes(), "png", path)
    tags = image.getexif()
    if tags.get(ExifTags.Base.Orientation, 1) != 1:
        return None
    if image.format == "TIFF" and np.max(tags.get(ExifTags.Base.BitsPerSample, 1)) == 16:
        return decode_image(path.read_bytes(), "tiff", path)
    if image.format == "AVIF":
        with open_container(file_url(path), str(path)) as container:
            frame = next(container.decode(choose_stream(container, str(path))), None)
        return frame if frame and (frame.width, frame.height) == image.size else None  # or else one tile of many
    return None


def decode_image(data: bytes, codec_name: str, path: Path) -> VideoFrame:
    """An image file's content, by FFmpeg's decoder of that name."""
    codec = cast(av.VideoCodecContext, av.CodecContext.create(codec_name, "r"))
    codec.thread_count, codec.options = 1, dict(DECODER_OPTIONS)
    try:
        return (codec.decode(av.Packet(data)) or codec.decode(None))[0]
    except (av.FFmpegError, IndexError) as error:
        check_size(path, codec.width, codec.height)
        raise SkinsegError(f"{path}: truncated, damaged, or of a kind that FFmpeg cannot decode") from error


def frame_to_rgb(frame: VideoFrame, name: str, colours: Colours) -> np.ndarray:
    return to_rgb(Converter(frame, name, colours).convert(frame))
