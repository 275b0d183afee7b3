"""The skin's mean colour must carry a pulse, and none of the key frames' rhythm."""

import cv2
import numpy as np
import pytest

import skinseg_cli
from tests.conftest import DEMO, ROOT, write_clip

LABEL = cv2.imread(str(ROOT / "tests/data/demo_labels/demo/000004.png"), cv2.IMREAD_GRAYSCALE)
RATE, FRAMES, BEATS = 30, 300, 68  # twenty seconds would be usual; ten keep the tests quick


def spectrum(signal):
    power = np.abs(np.fft.rfft((signal - np.mean(signal)) * np.hanning(len(signal)), 8 * len(signal))) ** 2
    beats = 60 * np.fft.rfftfreq(8 * len(signal), 1 / RATE)
    band = (beats >= 42) & (beats <= 240)
    return beats[band], power[band]


def pulse_trace(means):
    """The plane orthogonal to the skin's tone: POS (Wang, den Brinker, Stuijk and de Haan 2017), over one window."""
    first, second = np.array([[0, 1, -1], [-2, 1, 1]]) @ (means / np.mean(means, 0)).T
    return first + first.std() / second.std() * second


def signal_to_noise(means):
    beats, power = spectrum(pulse_trace(np.array(means)))
    assert beats[power.argmax()] == pytest.approx(BEATS, abs=1)
    near = np.abs(beats - BEATS) < 12
    return 10 * np.log10(power[near].sum() / power[~near].sum())


def face_clip(path, pulse, sway):
    """A noisy face that sways by that many pixels. Gives the mean colours under a mask that follows it exactly."""
    face, rng = next(skinseg_cli.segment(DEMO, start=4, method="static")).rgb(), np.random.default_rng(0)
    skin = (LABEL > 0).astype(np.float32)
    noise = rng.normal(0, 4, (len(face) + FRAMES, *face.shape[1:])).astype(np.float32)
    pictures, means = [], []
    for time in np.arange(FRAMES) / RATE:
        beat = pulse * np.sin(2 * np.pi * BEATS / 60 * time) * np.array([0.4, 1, 0.6])
        shift = np.array([[1, 0, sway * np.sin(1.9 * time)], [0, 1, sway / 2 * np.sin(1.3 * time)]])
        lit, mask = (
            cv2.warpAffine(image, shift, LABEL.shape[::-1], borderMode=cv2.BORDER_REFLECT)
            for image in ((face + beat * skin[..., None]).astype(np.float32), skin)
        )
        pictures.append((lit + noise[rng.permutation(len(noise))[: len(face)]] + 0.5).clip(0, 255).astype(np.uint8))
        means.append(np.tensordot(mask, pictures[-1], 2) / mask.sum())
    write_clip(path, np.array(pictures), "-c:v", "rawvideo", "-pix_fmt", "rgb24", rate=RATE)
    return means


def measured(path, **settings):
    metrics = [result.metrics for result in skinseg_cli.segment(path, light=False, **settings)]
    assert sum(row.key_age == 0 for row in metrics) >= FRAMES // 24
    return np.array([row.mean_rgb for row in metrics])


@pytest.mark.parametrize("sway", [0, 6])
@pytest.mark.parametrize("lookahead", [24, 0])
def test_a_pulse_of_half_a_level_comes_through_the_key_frames(tmp_path, sway, lookahead):
    ideal = signal_to_noise(face_clip(tmp_path / "face.nut", 0.5, sway))
    loss = 1.5 if lookahead and not sway else 3  # dB
    assert signal_to_noise(measured(tmp_path / "face.nut", lookahead=lookahead)) > ideal - loss


@pytest.mark.parametrize("sway", [0, 6])
def test_key_frames_fake_no_heartbeat(tmp_path, sway):
    face_clip(tmp_path / "face.nut", 0, sway)
    beats, power = spectrum(pulse_trace(measured(tmp_path / "face.nut", key_interval=24, key_change=100)))
    assert power[np.abs(beats - 60 * RATE / 24) < 2].max() < 5 * np.mean(power)
