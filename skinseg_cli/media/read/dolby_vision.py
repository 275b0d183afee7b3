"""Refusing Dolby Vision that has no ordinary base layer. Its pictures would decode purple and green."""

import struct

from av import VideoFrame

from skinseg_cli.errors import SkinsegError


def check_base_layer(name: str, record: bytes, first: VideoFrame) -> None:
    """`record` is the container's configuration record. Where there is none, the first frame's metadata tells."""
    profile = None
    if len(record) >= 5:
        stated, compatible = record[2] >> 1, record[4] >> 4
        if stated == 5 or (stated in {10, 20} and not compatible):
            profile = stated
    elif (metadata := first.side_data.get("DOVI_METADATA")) is not None:
        data = bytes(metadata)  # FFmpeg's AVDOVIMetadata, which begins with the offset of an AVDOVIRpuDataHeader
        rpu_profile, full_range = struct.unpack_from("4xB5xB", data, *struct.unpack_from("N", data))
        if rpu_profile == 0 and full_range:
            profile = 5
    if profile:
        raise SkinsegError(
            f"{name}: Dolby Vision profile {profile} has no HDR10 or HLG base layer, so its colours cannot be read; "
            "convert it first, as FFmpeg's libplacebo filter does"
        )
