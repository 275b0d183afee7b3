"""DPX and EXR: each is read by the curve that it states, or refused if that is in doubt."""

import struct

import numpy as np
import pytest

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.images import read_image
from tests.conftest import ffmpeg, skinseg
from tests.media.swatches import SCENE, swatch_error
from tests.media.video_tools import frames_of

SIGNAL = SCENE[0] / 255
LIGHT = SIGNAL**2.4
CINEON = (685 + 300 * np.log10(LIGHT * (1 - 0.0108) + 0.0108)) / 1023
AP0 = (0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767)
TO_AP0 = np.array([[0.4397, 0.383, 0.1773], [0.0898, 0.8134, 0.0968], [0.0175, 0.1115, 0.871]])  # ACES, from BT.709


def encoded(path, values, layout, *options):
    raw = ("-f", "rawvideo", "-pix_fmt", layout, "-s", f"{values.shape[1]}x{values.shape[0]}", "-i", "-")
    ffmpeg(*raw, *options, path, input=np.moveaxis(values[..., [1, 2, 0]], -1, 0).tobytes())
    return bytearray(path.read_bytes())


def dpx(path, values, transfer, creator=b"a scanner", orientation=0):
    data = encoded(path, np.rint(1023 * values).astype("<u2"), "gbrp10le")
    data[160:260], data[768], data[801] = creator.ljust(100, b"\0"), orientation, transfer
    path.write_bytes(data)
    return path


def exr(path, light, precision="half", chromaticities=()):
    data = encoded(path, light.astype("<f4"), "gbrpf32le", "-format", precision)
    if chromaticities:  # the table of each row's position follows the header, and moves with it
        attribute = b"chromaticities\0" * 2 + struct.pack("<I8f", 32, *chromaticities)
        row = 8 + light[0].size * 2
        rows = np.frombuffer(data, "<u8", len(light), len(data) - len(light) * (row + 8))
        rows += len(attribute)
        data = data[:8] + attribute + data[8:]
    path.write_bytes(data)
    return path


def error(path, **choices):
    return swatch_error(frames_of(path, **choices)[0].picture)


@pytest.mark.parametrize(
    ("values", "transfer", "creator"),
    [(CINEON, 1, b""), (SIGNAL, 4, b""), (SIGNAL, 6, b""), (SIGNAL, 2, b"Lavc59.37.100"), (LIGHT, 2, b"Lavc63.1.102")],
)
def test_dpx_is_read_by_its_transfer_field(tmp_path, values, transfer, creator):
    assert error(dpx(tmp_path / "a.dpx", values, transfer, creator)) <= 2


@pytest.mark.parametrize(
    ("values", "field", "doubt", "transfer"),
    [
        (SIGNAL, 2, "linear", "sdr"),
        (LIGHT, 2, "linear", "linear"),
        (CINEON, 3, "log", "cineon"),
        (SIGNAL, 0, "", "sdr"),
    ],
)
def test_a_doubtful_dpx_needs_the_users_word(tmp_path, values, field, doubt, transfer):
    with pytest.raises(SkinsegError, match=rf"a\.dpx: its header .*{doubt}.*--transfer"):
        frames_of(dpx(tmp_path / "a.dpx", values, field))
    assert error(tmp_path / "a.dpx", transfer=transfer) <= 2


def test_a_dpx_stored_bottom_up_is_turned(tmp_path):
    assert error(dpx(tmp_path / "a.dpx", SIGNAL[::-1], 6, orientation=2)) <= 1


@pytest.mark.parametrize("precision", ["half", "float"])
def test_exr_is_linear_light(tmp_path, precision):
    assert error(exr(tmp_path / "a.exr", LIGHT, precision)) <= 1
    assert error(exr(tmp_path / "a.exr", SIGNAL, precision), transfer="sdr") <= 1


def test_aces_primaries_are_converted(tmp_path):
    assert error(exr(tmp_path / "a.exr", LIGHT @ TO_AP0.T, chromaticities=AP0)) <= 1


def test_highlights_keep_their_hue_and_stray_values_do_no_harm(tmp_path):
    light = np.array([[[4, 2, 1], [np.nan, -1, 0], [np.inf, 0, 0], [0.18] * 3]])
    expected = [[255, 191, 143], [0, 0, 0], [255, 0, 0], [125] * 3]
    assert read_image(exr(tmp_path / "a.exr", light, "float"))[0].tolist() == expected


@pytest.mark.parametrize("name", ["a.dpx", "a.exr"])
def test_a_cut_scan_is_an_error(tmp_path, name):
    path = dpx(tmp_path / name, SIGNAL, 6) if name == "a.dpx" else exr(tmp_path / name, LIGHT)
    data = path.read_bytes()
    for end in (0, 6, 900, len(data) // 2, len(data) - 10):
        path.write_bytes(data[:end])
        with pytest.raises(SkinsegError, match=f"{name}: .*(empty|truncated)"):
            frames_of(path)


def test_the_command_reads_a_sequence_of_scans(tmp_path):
    for number in (1001, 1002):
        dpx(tmp_path / f"plate.{number}.dpx", CINEON, 3)
    arguments = ("segment", tmp_path / "plate.####.dpx", "-o", tmp_path / "matte.png", "--method", "static")
    assert "--transfer" in skinseg(*arguments, status=1).stderr
    skinseg(*arguments, "--transfer", "cineon")
    assert read_image(tmp_path / "matte.1002.png")[16, [36, 12]].all()


@pytest.mark.parametrize("name", ["a.hdr", "a.pfm"])
def test_other_floating_point_pictures_are_linear_light(tmp_path, name):
    encoded(tmp_path / name, LIGHT.astype("<f4"), "gbrpf32le")
    assert error(tmp_path / name) <= 3
