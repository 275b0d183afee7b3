"""`skinseg calibrate`, its Python form and its file."""

import csv

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image

import skinseg_cli
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.fitting.calibrate import calibrate
from skinseg_cli.physics.calibration import load_calibration
from skinseg_cli.physics.camera import linear_levels
from skinseg_cli.physics.eigenspace import Eigenspace, chromaticity
from skinseg_cli.physics.locus import MIREDS, kelvin_at
from skinseg_cli.physics.spectra import WAVELENGTHS, blackbody
from tests.conftest import DEMO, ffmpeg, skinseg, write_clip
from tests.physics.lit_skin import SIDE, face, face_spectra, mired_error

WHITE = np.full((SIDE, SIDE), 255, "u1")


def save(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


@pytest.fixture
def image(tmp_path):
    return save(tmp_path / "face.png", face(4700, 0.3))


@pytest.fixture
def mask(tmp_path):
    return save(tmp_path / "mask.png", WHITE)


def test_the_command_writes_what_python_returns_and_segment_reads_it(tmp_path, image, mask):
    person, plot, metrics = tmp_path / "person.yaml", tmp_path / "locus.png", tmp_path / "metrics.csv"
    skinseg("calibrate", image, "--cct", 4700, "--mask", mask, "-o", person, "--plot", plot)
    assert load_calibration(person) == calibrate(image, 4700, mask=mask)
    assert yaml.safe_load(person.read_text())["format_version"] == 1
    assert np.asarray(Image.open(plot)).std() > 10

    clip = write_clip(tmp_path / "clip.mkv", np.array([face(5500, 0.3, seed=seed) for seed in range(3)]))
    skinseg("segment", clip, "--method", "static", "--K", 1e-6, "--calibration", person, "--metrics", metrics)
    rows = list(csv.DictReader(metrics.read_text().splitlines()))
    assert [mired_error(float(row["cct_k"]), 5500) < 5 for row in rows] == [True] * 3
    assert all(0 <= float(row["confidence"]) <= 1 for row in rows)


def test_the_mask_defaults_to_our_own_unless_that_is_a_guess(tmp_path, monkeypatch):
    still = tmp_path / "still.png"
    ffmpeg("-i", DEMO, "-frames:v", 1, still)
    (result,) = skinseg_cli.segment(still, quality="best")
    assert skinseg_cli.calibrate(still, 5500) == calibrate(still, 5500, mask=save(tmp_path / "own.png", result.mask))
    monkeypatch.setattr("skinseg_cli.fitting.calibrate.MIN_CERTAINTY", 1.0)
    with pytest.raises(SkinsegError, match=r"still\.png: too little skin .* give a mask"):
        calibrate(still, 5500)


@pytest.mark.parametrize("model", ["von-kries", "paper"])
def test_a_calibration_predicts_the_same_face_under_another_lamp(image, mask, model):
    person = calibrate(image, 4700, mask=mask, white_balance=6500, model=model)
    points = chromaticity(linear_levels()[face(9000, 0.3)]).reshape(-1, 2)
    assert person.mean_at(9000) == pytest.approx(points.mean(axis=0), abs=0.005)
    assert Eigenspace.of(person.covariance_at(9000)).degrees_from(Eigenspace.of(np.cov(points.T))) < 6


def test_only_the_papers_model_follows_the_melanin_in_the_file(image, mask):
    for model, follows in [("von-kries", False), ("paper", True)]:
        person = calibrate(image, 4700, mask=mask, model=model)
        edited = replace(person, melanin=(0.1, 0.9))
        assert (edited.covariance_at(9000) != pytest.approx(person.covariance_at(9000))) == follows


@pytest.mark.parametrize("kelvin", [1500, 25000])
def test_an_extreme_lamp_needs_no_white_balance_to_be_given(tmp_path, mask, kelvin):
    assert calibrate(save(tmp_path / "face.png", face(kelvin, 0.08)), kelvin, mask=mask).cct_k == kelvin


def test_a_linear_camera_of_the_users_own(tmp_path, mask):
    sensors = np.exp(-(((WAVELENGTHS[:, None] - [600, 540, 460]) / 45) ** 2))
    np.savetxt(tmp_path / "camera.csv", np.column_stack([WAVELENGTHS, sensors]), "%.6f", ";", header="nm;R;G;B")

    def photograph(kelvin):
        return face_spectra(0.2) * blackbody(kelvin) @ sensors / (blackbody(3680) @ sensors)

    image = save(tmp_path / "raw.png", np.round(500 * photograph(3680)).astype("u1"))
    calibrate(image, 3680, mask=mask, camera=tmp_path / "camera.csv", gamma=1, output=tmp_path / "person.yaml")
    (tmp_path / "camera.csv").unlink()
    place, _ = load_calibration(tmp_path / "person.yaml").locus().locate(photograph(6200).mean(axis=(0, 1)))
    assert mired_error(kelvin_at(place), 6200) < 5


@given(st.floats(1500, 25000), st.floats(1500, 25000), st.sampled_from(["von-kries", "paper"]))
def test_any_allowed_temperatures_give_finite_predictions(image, mask, cct, white_balance, model):
    person = calibrate(image, cct, mask=mask, white_balance=white_balance, model=model)
    assert np.isfinite(person.covariance_at(1e6 / MIREDS)).all()
    red, green = person.colour
    place, distance = person.locus().locate(np.array([red, green, 1 - red - green]))
    assert mired_error(kelvin_at(place), cct) < 2
    assert distance < 0.002


@pytest.mark.parametrize(
    ("pixels", "marks", "message"),
    [
        (face(4700), np.pad(WHITE[:10, :10], 19), "too little skin: 100 pixels"),
        (face(4700), WHITE * 0, "too little skin: 0 pixels"),
        (face(4700) // 20 + np.uint8([4, 0, 0]), WHITE, "too dark, clipped or highlights"),
        (face(4700)[..., 0], WHITE, "is grey"),
        (np.vstack([face(4700)[:24], face(4700)[:24, :, [0, 0, 0]]]), np.pad(WHITE[24:], ((24, 0), (0, 0))), "is grey"),
        (face(4700, tint=(0.2, 1, 0.2)), WHITE, "not that of skin"),
        (face(4700), WHITE[:30], "the mask is 48x30, but the picture is 48x48"),
    ],
)
def test_a_useless_picture_is_refused_and_leaves_nothing(tmp_path, pixels, marks, message):
    image, mask = save(tmp_path / "face.png", pixels), save(tmp_path / "mask.png", marks)
    with pytest.raises(SkinsegError, match=rf"\.png: .*{message}"):
        calibrate(image, 4700, mask=mask, output=tmp_path / "person.yaml", plot=tmp_path / "locus.png")
    assert sorted(tmp_path.iterdir()) == [image, mask]


@pytest.mark.parametrize(
    "settings",
    [{"cct": 0}, {"cct": 1499}, {"cct": np.nan}, {"white_balance": np.inf}, {"gamma": 0.45}, {"model": "best"}],
)
def test_impossible_settings_are_refused(image, mask, settings):
    with pytest.raises(UsageError, match=f"^{next(iter(settings))}(_k)? is .*; expected"):
        calibrate(image, **{"cct": 4700} | settings, mask=mask)


def test_outputs_replace_nothing_unasked(tmp_path, image, mask):
    person = tmp_path / "person.yaml"
    person.write_text("mine")
    assert "--force" in skinseg("calibrate", image, "--cct", 4700, "--mask", mask, "-o", person, status=1).stderr
    for plot, message in [(mask, "an input"), (tmp_path / "a.doc", "ends in"), (person / "a.png", "a.png")]:
        with pytest.raises(SkinsegError, match=message):
            calibrate(image, 4700, mask=mask, output=person, plot=plot, force=True)
    with pytest.raises(UsageError, match="a file each"):
        calibrate(image, 4700, mask=mask, output=tmp_path / "a.png", plot=tmp_path / "a.png")
    assert person.read_text() == "mine"
    assert calibrate(image, 4700, mask=mask, output=person, force=True) == load_calibration(person)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": None}, "not a calibration"),
        ({"format_version": 2}, "format_version is 2"),
        ({"cct_k": 100}, "cct_k"),
        ({"mean": [np.nan, 0.3]}, "mean"),
        ({"colour": [0.9, 0.9]}, "sum to more than 1"),
        ({"covariance": [[1e-4, 1e-3], [1e-3, 1e-4]]}, "not a covariance"),
        ({"sensitivities": [[1, 0, 1] for _ in WAVELENGTHS]}, "without a signal"),
        ({"modle": "paper"}, "modle"),
    ],
)
def test_a_broken_file_is_refused_by_key(tmp_path, image, mask, change, message):
    path = tmp_path / "person.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(calibrate(image, 4700, mask=mask).to_yaml()) | change))
    with pytest.raises(UsageError, match=f"person.yaml: .*{message}"):
        load_calibration(path)
