"""Pictures, masks and image sequences, as people's programs save them."""

import struct
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.labels import read_label
from skinseg_cli.media.read.images import read_image
from tests.conftest import moving_patch, write_clip
from tests.media.swatches import FROM_709, SCENE, swatch_error
from tests.media.video_tools import frames_of, read, rgb, times

Y, X = np.mgrid[:64, :96]
SKIN = (X - 35) ** 2 + (Y - 30) ** 2 < 22**2
CLEAN = SKIN * np.uint8(255)
UNSURE = np.where((X > 50) & (X < 77) & (Y > 21) & (Y < 45), np.uint8(128), CLEAN)
PHOTO = moving_patch(1)[0][0]


def saved(path, image, **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg"])
def test_exif_turns_pictures_and_masks_upright(tmp_path, name):
    (exif := Image.Exif())[0x0112] = 6  # stored a quarter turn anticlockwise
    path = saved(tmp_path / name, np.rot90(CLEAN), exif=exif)
    assert np.array_equal(read_label(path), CLEAN)
    assert np.array_equal(read_image(path)[..., 0] > 128, SKIN)


def test_deep_grey_cmyk_and_transparent_pictures(tmp_path):
    assert np.array_equal(read_image(saved(tmp_path / "a.png", UNSURE * np.uint16(257)))[..., 1], UNSURE)
    assert np.array_equal(read_image(saved(tmp_path / "a.tif", Image.fromarray(PHOTO).convert("CMYK"))), PHOTO)
    assert np.array_equal(read_image(saved(tmp_path / "a.png", np.dstack([PHOTO, CLEAN]))), PHOTO * SKIN[..., None])


def test_an_embedded_profile_is_obeyed(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    seen = read_image(saved(tmp_path / "a.png", PHOTO[..., ::-1].copy(), icc_profile=swapped))
    assert np.abs(seen.astype(int) - PHOTO).max() <= 1
    assert np.array_equal(read_image(saved(tmp_path / "a.png", PHOTO, icc_profile=b"broken")), PHOTO)


def test_a_linear_profile_is_obeyed_though_named_srgb(tmp_path):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + b"sRGB, linear")
    assert np.array_equal(read_image(saved(tmp_path / "a.png", PHOTO, icc_profile=bytes(profile))), PHOTO)
    at = profile.index(b"para")
    profile[at : at + 12] = b"curv" + bytes(8)  # no points: the identity
    grey = saved(tmp_path / "a.png", np.full((2, 2, 3), 46, np.uint8), icc_profile=bytes(profile))
    assert read_image(grey) == pytest.approx(118, abs=1)  # 18%


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("a.png", "t=smpte2084:p=bt2020:m=gbr:r=full:npl=203,format=rgb48be"),
        ("a.png", "t=arib-std-b67:p=bt2020:m=gbr:r=full:npl=203:agamma=0,format=rgba64be"),
        ("a.png", "t=linear:p=bt709:m=gbr:r=full,format=rgb48be"),
        ("a.png", "t=bt709:p=smpte432:m=gbr:r=full,format=rgb24"),
        ("a.avif", "t=smpte2084:p=bt2020:m=bt2020nc:r=full:npl=203,format=yuv444p10le"),
        ("a.avif", "t=bt709:p=bt709:m=bt709:r=limited,format=yuv444p"),
    ],
)
def test_code_points_are_obeyed(tmp_path, name, stored):
    lossless = ("-crf", "0", "-cpu-used", "8") * (name == "a.avif")
    image = write_clip(tmp_path / name, SCENE, "-vf", f"{FROM_709}:{stored}", *lossless)
    assert swatch_error(frames_of(image)[0].picture) < (4.5 if lossless else 2.5)


@pytest.mark.parametrize(
    ("kind", "content", "stored", "seen"),
    [
        (b"cICP", bytes([1, 1, 0, 0]), 235, 255),  # limited range
        (b"cICP", bytes([1, 13, 0, 1]), 77, 77),
        (b"gAMA", struct.pack(">I", 100_000), 46, 125),  # 18%, at a gamma of 2.4
        (b"gAMA", struct.pack(">I", 45_455), 46, 46),
    ],
)
def test_png_chunks(tmp_path, kind, content, stored, seen):
    (chunks := PngImagePlugin.PngInfo()).add(kind, content)
    assert (read_image(saved(tmp_path / "a.png", np.full((2, 2, 3), stored, np.uint8), pnginfo=chunks)) == seen).all()


def test_an_hdr_profile_names_its_curve(tmp_path):
    profile = bytes(128) + struct.pack(">I4sII4s4x4B", 1, b"cicp", 144, 12, b"cicp", 9, 16, 0, 1)
    grey = saved(tmp_path / "a.tif", np.full((2, 2, 3), 97, np.uint8), icc_profile=profile)  # 38%: 26 of 203 nits
    assert read_image(grey) == pytest.approx(255 * (26 / 203) ** (1 / 2.4), abs=1)


def test_a_16_bit_tiff_holds_what_the_user_says(tmp_path):
    image = write_clip(tmp_path / "a.tif", SCENE, "-vf", f"{FROM_709}:t=linear:p=bt709:m=gbr:r=full,format=rgb48le")
    assert swatch_error(frames_of(image, transfer="linear")[0].picture) < 2.5


def test_a_dark_16_bit_picture_stays_dark(tmp_path):
    assert not read_image(saved(tmp_path / "a.png", np.full((2, 2), 200, np.uint16))).any()


def test_unreadable_pictures_are_named(tmp_path):
    data = saved(tmp_path / "whole.png", PHOTO).read_bytes()
    for content, reason in [(b"", "empty"), (b"plain text", "not a picture"), (data[:2000], "truncated")]:
        (tmp_path / "a.png").write_bytes(content)
        with pytest.raises(SkinsegError, match=rf"a\.png: .*{reason}"):
            read_image(tmp_path / "a.png")
    with pytest.raises(SkinsegError, match=r"b\.png: No such file"):
        read_label(tmp_path / "b.png")


def test_a_still_is_one_frame_whatever_its_name(tmp_path):
    (frame,) = frames_of(saved(tmp_path / "100%d #1.png", PHOTO))
    assert frame.number == 0
    assert np.array_equal(rgb(frame.picture), PHOTO)


@pytest.mark.parametrize("pattern", ["v2.%d.png", "v2.%04d.png", "v2.####.png", "v2.*.png"])
def test_a_sequence_runs_in_numeric_order_across_gaps(tmp_path, pattern):
    for number in (9, 10, 12, 100):
        saved(tmp_path / f"v2.{number}.png", np.full((4, 6 + (number == 12), 3), number, np.uint8))
    saved(tmp_path / "v2.final.png", PHOTO)
    video, frames = read(tmp_path / pattern, fps=24)
    assert [(frame.number, rgb(frame.picture).mean()) for frame in frames] == [(n, n) for n in (9, 10, 12, 100)]
    assert times(frames) == [Fraction(n, 24) for n in (0, 1, 3, 91)]
    assert {frame.picture.width for frame in frames} == {video.info.width} == {6}
    assert [frame.number for frame in frames_of(tmp_path / pattern, start=10, end=100)] == [10, 12]


@pytest.mark.parametrize(
    "stamps",
    [
        (1392643993675, 1392643993708, 1392643993741),
        (1392643993676148000, 1392643993709481000, 1392643993742814000),
        (20240501125959990000, 20240501130000023000, 20240501130000056000),
        (0, 33, 67),
        (0, 33366, 66733),
        ("99.95", "99.983", "100.02"),
        ("2024-05-01_12-59-59.99", "2024-05-01_13-00-00.023", "2024-05-01_13-00-00.06"),
    ],
)
def test_pictures_named_by_a_clock_are_evenly_spaced(tmp_path, stamps):
    for index, stamp in enumerate(stamps):
        saved(tmp_path / f"cam{stamp}.png", np.full((2, 2), index, np.uint8))
    frames = frames_of(tmp_path / "cam*.png", fps=30)
    assert [rgb(frame.picture).mean() for frame in frames] == [0, 1, 2]
    assert times(frames) == [Fraction(n, 30) for n in range(3)]


def test_a_star_covers_what_all_the_names_begin_with(tmp_path):
    for name in ("cam2_Image9.png", "cam2_Image10.png", "._cam2_Image9.png"):
        saved(tmp_path / name, CLEAN)
    assert [frame.number for frame in frames_of(tmp_path / "*.png")] == [9, 10]
    saved(tmp_path / "cam2_Depth9.png", CLEAN)
    with pytest.raises(SkinsegError, match="no numbered picture"):
        frames_of(tmp_path / "*.png")


def test_one_tile_does_not_pass_for_the_picture(tmp_path):
    """Two AV1 pictures side by side, as items of a HEIF file: ISO/IEC 23008-12."""

    def box(kind, *content):
        return struct.pack(">I4s", 8 + sum(map(len, content)), kind) + b"".join(content)

    avif = saved(tmp_path / "tile.avif", PHOTO, speed=10).read_bytes()
    tile, codec = avif[avif.index(b"mdat") + 4 :], avif[avif.index(b"av1C") - 4 :][:12]
    grid, version = struct.pack(">2xBBHH", 0, 1, 192, 64), bytes(4)
    head = box(b"ftyp", b"heic", version, b"mif1") + box(b"mdat", grid, tile)
    items = [(1, b"grid", 28, len(grid)), (2, b"av01", 36, len(tile)), (3, b"av01", 36, len(tile))]
    names = (box(b"infe", struct.pack(">B3xH2x4sx", 2, number, kind)) for number, kind, *_ in items)
    places = (struct.pack(">H2xHII", number, 1, at, size) for number, _, at, size in items)
    sizes = (box(b"ispe", struct.pack(">4xII", width, 64)) for width in (192, 96))
    uses = bytes([0, 0, 0, 3, 0, 1, 1, 1, 0, 2, 2, 2, 3, 0, 3, 2, 2, 3])
    tables = (
        box(b"hdlr", struct.pack(">8x4s13x", b"pict")),
        box(b"pitm", version, b"\0\1"),
        box(b"iloc", version, b"\x44\0\0\3", *places),
        box(b"iinf", version, b"\0\3", *names),
        box(b"iref", version, box(b"dimg", struct.pack(">4H", 1, 2, 2, 3))),
        box(b"iprp", box(b"ipco", *sizes, codec), box(b"ipma", version, uses)),
    )
    (tmp_path / "a.heic").write_bytes(head + box(b"meta", version, *tables))
    with pytest.raises(SkinsegError, match="stored as tiles"):
        frames_of(tmp_path / "a.heic")


def test_every_tenth_frame_keeps_its_time(tmp_path):
    for number in (0, 10, 20):
        saved(tmp_path / f"{number}.png", CLEAN)
    assert times(frames_of(tmp_path / "*.png", fps=30)) == [Fraction(n, 3) for n in range(3)]


def test_a_sequence_needs_pictures_with_a_number_each(tmp_path):
    with pytest.raises(SkinsegError, match="no numbered picture"):
        frames_of(tmp_path / "%d.png")
    for name in ("1.png", "01.png"):
        saved(tmp_path / name, PHOTO)
    with pytest.raises(SkinsegError, match="the same number"):
        frames_of(tmp_path / "%d.png")
