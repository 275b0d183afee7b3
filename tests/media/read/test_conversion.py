"""However a scene is stored, the reader gives the picture that a player shows."""

import struct
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.colour.codes import TRANSFERS
from skinseg_cli.media.colour.transfers import to_light
from skinseg_cli.media.read.dolby_vision import check_base_layer
from tests.conftest import ffmpeg, read_clip, write_clip
from tests.media.swatches import FROM_709, SCENE, SWATCHES, swatch_error
from tests.media.video_tools import H264, frames_of, luma, pattern, read, rgb


@pytest.mark.parametrize(
    "stored",
    [
        "scale=out_color_matrix=bt601,format=yuv420p",
        "scale=out_color_matrix=bt709,format=yuv420p",
        "scale=out_color_matrix=bt709:out_range=full,format=yuv420p",
        "scale=out_color_matrix=bt601:out_range=full,format=yuv422p",
        "scale=out_color_matrix=bt709,format=yuv444p",
        "scale=out_color_matrix=bt709,format=yuv420p10le",
        "scale=out_color_matrix=bt709:out_range=full,format=yuv422p10le",
        "scale=out_color_matrix=bt2020,format=yuv420p10le",
        "scale=out_color_matrix=smpte240m,format=yuv420p",
        "scale=out_color_matrix=bt601,format=yuv411p",
        "scale=out_color_matrix=bt709,format=yuva420p",
        "scale=out_color_matrix=bt601,format=yuv420p,setparams=colorspace=unknown",
        "scale=1280:720:out_color_matrix=bt709,format=yuv420p,setparams=colorspace=unknown",
        "format=bgr0",
        "format=gbrp16le",
        f"{FROM_709}:t=arib-std-b67:p=bt2020:m=bt2020nc:r=limited:npl=203:agamma=0,format=yuv420p10le",
        f"{FROM_709}:t=smpte2084:p=bt2020:m=bt2020nc:r=limited:npl=203:agamma=0,format=yuv420p10le",
        f"{FROM_709}:t=smpte2084:p=bt2020:m=bt2020nc:r=full:npl=203:agamma=0,format=yuv444p12le",
        f"{FROM_709}:t=smpte2084:p=bt2020:m=gbr:r=full:npl=203:agamma=0,format=gbrp10le",
        f"{FROM_709}:t=arib-std-b67:p=bt2020:m=gbr:r=full:npl=203:agamma=0,format=gbrp12le",
        f"{FROM_709}:t=linear:p=bt709:m=gbr:r=full,format=gbrp16le",
        f"{FROM_709}:t=linear:p=bt2020:m=bt2020nc:r=limited,format=yuv444p16le",
        f"{FROM_709}:t=bt2020-10:p=bt2020:m=bt2020nc:r=limited,format=yuv420p10le",
        f"{FROM_709}:t=bt709:p=smpte432:m=bt709:r=limited,format=yuv420p",
    ],
)
def test_one_scene_looks_the_same_however_it_is_stored(tmp_path, stored):
    clip = write_clip(tmp_path / "a.mkv", SCENE, "-vf", stored, "-c:v", "ffv1")
    assert swatch_error(frames_of(clip)[0].picture) < 4.5


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.avi", ("-c:v", "mjpeg", "-q:v", "1")),
        ("a.avi", ("-c:v", "rawvideo", "-pix_fmt", "bgr24")),
        ("a.avi", ("-c:v", "rawvideo", "-pix_fmt", "yuyv422")),
        ("a.gif", ("-vf", "split[a][b];[a]palettegen[p];[b][p]paletteuse")),
        ("a.mov", ("-vf", "split[a][b];[a]palettegen[p];[b][p]paletteuse", "-c:v", "png")),
    ],
)
def test_packed_full_range_and_palette_colours(tmp_path, name, options):
    assert swatch_error(frames_of(write_clip(tmp_path / name, SCENE, *options))[0].picture) < 4


@pytest.mark.parametrize("layout", ["gray", "gray16le", "ya8"])
def test_grey_keeps_its_levels(tmp_path, layout):
    ramp = np.broadcast_to(np.linspace(0, 255, 96).astype(np.uint8)[:, None], (1, 64, 96, 3))
    clip = write_clip(tmp_path / "a.nut", ramp, "-c:v", "rawvideo", "-pix_fmt", layout)
    assert np.abs(rgb(frames_of(clip)[0].picture) - ramp[0]).max() <= 1.01


def test_tone_mapping_keeps_the_detail_within_blocks_of_chroma(tmp_path):
    grain = np.random.default_rng(0).integers(-12, 13, (*SCENE.shape[:3], 1))
    scene = (SCENE + grain).astype(np.uint8)
    stored = f"{FROM_709}:t=arib-std-b67:p=bt2020:m=bt2020nc:r=limited:npl=203:agamma=0,format=yuv420p10le"
    frames = frames_of(write_clip(tmp_path / "a.mkv", scene, "-vf", stored, "-c:v", "ffv1"))
    errors = np.abs(luma(frames) - (16 + scene @ [0.2126, 0.7152, 0.0722] * 219 / 255))
    assert errors[0, 2:30, 26:].mean() < 1  # over tan, dark and shadowed skin


def test_highlights_keep_their_hue_and_their_order(tmp_path):
    brighter = f"{FROM_709}:t=smpte2084:p=bt2020:m=bt2020nc:r=limited:npl=1000,format=yuv420p10le"
    clip = write_clip(tmp_path / "a.mkv", SCENE, "-vf", brighter, "-c:v", "ffv1")
    light, tan = rgb(frames_of(clip)[0].picture)[16, [12, 36]]
    assert 255 > light[0] > tan[0] > 224
    assert light / light[0] == pytest.approx(np.divide(SWATCHES[0], 224), abs=0.02)


@pytest.mark.parametrize("mirror", [(), ("-display_hflip",)])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_pictures_are_turned_as_ffmpeg_turns_them(tmp_path, degrees, mirror):
    stored = pattern(tmp_path / "stored.mp4", "-vf", "setsar=4/3", *H264, frames=2)
    ffmpeg("-display_rotation", degrees, *mirror, "-i", stored, "-c", "copy", turned := tmp_path / "turned.mp4")
    video, frames = read(turned)
    assert (video.info.width, video.info.pixel_aspect) == (
        (64, Fraction(3, 4)) if degrees % 180 else (96, Fraction(4, 3))
    )
    planes = [plane[:, : video.info.width >> (index > 0)] for index, plane in enumerate(frames[0].picture.planes)]
    expected = ffmpeg("-i", turned, "-frames:v", "1", "-f", "rawvideo", "-")
    assert b"".join(plane.tobytes() for plane in planes) == expected


@pytest.mark.parametrize("stored", ["format=yuv420p", "format=yuv420p10le,setparams=color_trc=arib-std-b67"])
def test_planes_cover_an_odd_size_and_suit_the_kernels(tmp_path, stored):
    clip = pattern(tmp_path / "a.mkv", "-vf", f"scale=97:63,{stored}", "-c:v", "ffv1", frames=1)
    picture = frames_of(clip)[0].picture
    assert rgb(picture).shape == (63, 97, 3)
    assert all(plane.flags.c_contiguous and plane.flags.writeable for plane in picture.planes)


def test_the_usual_picture_is_the_decoders_own_memory(tmp_path):
    plane = frames_of(pattern(tmp_path / "a.mp4", *H264, frames=1))[0].picture.planes[0]
    while isinstance(plane, np.ndarray):
        plane = plane.base
    assert isinstance(getattr(plane, "obj", plane), av.video.plane.VideoPlane)


def test_a_size_change_keeps_the_first_size(tmp_path):
    parts = [write_clip(tmp_path / f"{n}.264", SCENE.repeat(3, 0), "-vf", f"scale={n}:-2", *H264) for n in (96, 192)]
    (joined := tmp_path / "joined.264").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = frames_of(joined)
    assert [(frame.picture.width, frame.picture.height) for frame in frames] == [(96, 64)] * 6
    assert swatch_error(frames[-1].picture) < 12


@pytest.mark.parametrize("transfer", ["pq", "hlg"])
def test_reference_white_and_grey_are_those_of_bt_2408(transfer):
    """Its table 1 puts an 18% grey card, at 26 nits, at 38% of either signal."""
    light = to_light(np.full((3, 2), [{"pq": 0.5807, "hlg": 0.75}[transfer], 0.38], np.float32), TRANSFERS[transfer])
    nits = 203 * light ** (1.2 if transfer == "hlg" else 1)
    assert nits[0] == pytest.approx([203, 26], abs=0.5)


def test_the_user_can_say_what_an_untagged_video_holds(tmp_path):
    stored = f"{FROM_709}:t=smpte2084:p=bt2020:m=bt2020nc:npl=203,format=yuv420p10le"
    untagged = f"{stored},setparams=color_trc=unknown:color_primaries=unknown:colorspace=unknown"
    clip = write_clip(tmp_path / "a.mkv", SCENE, "-vf", untagged, "-c:v", "ffv1")
    assert swatch_error(frames_of(clip, transfer="pq")[0].picture) < 4.5 < swatch_error(frames_of(clip)[0].picture)


@pytest.mark.parametrize("tag", ["color_trc=smpte428", "colorspace=ictcp", "colorspace=ipt-c2"])
def test_colours_that_cannot_be_read_are_refused(tmp_path, tag):
    clip = pattern(tmp_path / "a.mkv", "-vf", f"format=yuv420p10le,setparams={tag}", "-c:v", "ffv1", frames=1)
    with pytest.raises(SkinsegError, match=r"a\.mkv: its (transfer function|colours)"):
        frames_of(clip)


def with_box(clip, kind, content):
    """Add a box to the video's sample entry, in an MP4 of one track whose index comes last."""
    data, box = bytearray(clip.read_bytes()), (8 + len(content)).to_bytes(4) + kind + content
    at = data.rindex(b"moov")
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = data.index(parent, at)
        length = int.from_bytes(data[at - 4 : at])
        data[at - 4 : at] = (length + len(box)).to_bytes(4)
    clip.write_bytes(data[: at - 4 + length] + box + data[at - 4 + length :])
    return clip


@pytest.mark.parametrize(("name", "degrees"), [("b.mov", 0), ("b.mkv", 0), ("b.mp4", 90), ("b.mkv", 180)])
@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p", "yuv444p"])
def test_pictures_are_cropped_as_ffmpeg_crops_them(tmp_path, name, degrees, layout):
    aperture = struct.pack(">8i", 71, 1, 50, 1, -7, 2, 2, 1)  # 71x50, at 9 from the left and from the top
    stored = with_box(pattern(tmp_path / "a.mp4", *H264, "-pix_fmt", layout, frames=2), b"clap", aperture)
    ffmpeg("-display_rotation", degrees, "-i", stored, "-c", "copy", clip := tmp_path / name)
    video, frames = read(clip)
    assert sorted([video.info.width, video.info.height]) == [50, 70 + (layout == "yuv444p")]
    assert ffmpeg("-i", clip, "-f", "rawvideo", "-").startswith(luma(frames[:1]).tobytes())
    shown = read_clip(clip, video.info.width, video.info.height, "rgb24")[0]
    assert np.median(np.abs(rgb(frames[0].picture) - shown)) < 2
    assert all(plane.flags.c_contiguous and plane.flags.writeable for plane in frames[0].picture.planes)


@pytest.mark.parametrize("aperture", [(200, 1, 50, 1, 0, 1, 0, 1), (0,) * 8, (0, 1, 0, 1, 0, 1, 0, 1)])
def test_a_senseless_aperture_is_ignored(tmp_path, aperture):
    clip = with_box(pattern(tmp_path / "a.mp4", *H264, frames=1), b"clap", struct.pack(">8i", *aperture))
    assert luma(frames_of(clip)).shape == (1, 64, 96)


@pytest.mark.parametrize("name", ["b.mp4", "b.mkv"])
@pytest.mark.parametrize(("profile", "compatible"), [(5, 0), (10, 0), (10, 1), (8, 4)])
def test_dolby_vision_needs_a_base_layer(tmp_path, name, profile, compatible):
    record = bytes([1, 0, profile << 1, 0b0010_0101, compatible << 4]).ljust(24, b"\0")
    stored = with_box(pattern(tmp_path / "a.mp4", *H264, frames=1), b"dvvC" if profile > 7 else b"dvcC", record)
    ffmpeg("-i", stored, "-c", "copy", "-strict", "unofficial", clip := tmp_path / name)
    if compatible:
        assert len(frames_of(clip)) == 1
    else:
        with pytest.raises(SkinsegError, match=f"Dolby Vision profile {profile} has no"):
            frames_of(clip)


def test_profile_5_is_known_by_its_frames_where_no_record_is_read():
    def frame(rpu_profile, full_range):
        header = bytes([2, 0, 18, 0, rpu_profile, 0, 0, 0, 23, 1, full_range, 10])
        return SimpleNamespace(side_data={"DOVI_METADATA": struct.pack("N", 48).ljust(48) + header})

    check_base_layer("a.ts", b"", frame(1, 0))  # as a phone's profile 8
    with pytest.raises(SkinsegError, match="profile 5"):
        check_base_layer("a.ts", b"", frame(0, 1))


def test_cover_art_is_passed_over(tmp_path):
    clip, art = pattern(tmp_path / "a.mp4", *H264, frames=3), pattern(tmp_path / "art.png", frames=1, size="32x32")
    streams = ("-map", "0", "-map", "1", "-c", "copy", "-disposition:v:0", "attached_pic")
    ffmpeg("-i", art, "-i", clip, *streams, both := tmp_path / "both.mp4")
    assert luma(frames_of(both)).shape == read_clip(clip).shape
