"""Each face's mean colour must carry its own pulse, while its border with the neck sways."""

import cv2
import numpy as np
import pytest

import skinseg_cli
from tests.conftest import BACKDROP, write_clip
from tests.guide.toy_network import KIND_COLOURS, save_toy_network
from tests.methods.test_pulse import FRAMES, RATE, pulse_trace, spectrum

BEATS, SIDE = (66, 93), 128
KEY_INTERVAL = 13  # whose rate is clear of the strong harmonics of the swaying


def two_faces(path, pulse):
    person, face = np.full((SIDE, SIDE, 3), BACKDROP, np.float32), np.zeros((SIDE, SIDE), np.float32)
    person[70:, 48:80] = KIND_COLOURS["body"]
    person[cv2.circle(face, (64, 54), 38, 1, -1) > 0] = KIND_COLOURS["face"]
    random, pictures = np.random.default_rng(0), []
    for time in np.arange(FRAMES) / RATE:
        halves = []
        for beats, pace in zip(BEATS, (1.9, 1.3), strict=True):
            beat = pulse * np.sin(2 * np.pi * beats / 60 * time) * np.float32([0.4, 1, 0.6])
            shift = np.array([[1, 0, 5 * np.sin(pace * time)], [0, 1, 3 * np.cos(pace * time)]])
            lit = (person + beat * face[..., None]).astype(np.float32)
            halves.append(cv2.warpAffine(lit, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE))
        pictures.append((np.hstack(halves) + random.uniform(-3, 4, (SIDE, 2 * SIDE, 3))).astype(np.uint8))
    return write_clip(path, np.array(pictures), "-c:v", "rawvideo", "-pix_fmt", "rgb24", rate=RATE)


def spectra(folder, pulse):
    network, clip = save_toy_network(folder / "toy.onnx", parts=True), two_faces(folder / "two.nut", pulse)
    results = skinseg_cli.segment(clip, network=network, light=False, key_interval=KEY_INTERVAL, key_change=100)
    means = np.array([[face.mean_rgb for face in result.regions if face.region <= 2] for result in results])
    return [spectrum(pulse_trace(means[:, face])) for face in range(2)]


def test_each_face_has_its_own_pulse(tmp_path):
    for rate, (beats, power) in zip(BEATS, spectra(tmp_path, 0.6), strict=True):
        assert beats[power.argmax()] == pytest.approx(rate, abs=1)
        assert power[abs(beats - rate) < 12].sum() > 0.8 * power.sum()


def test_key_frames_fake_no_pulse(tmp_path):
    for beats, power in spectra(tmp_path, 0):
        assert power[abs(beats - 60 * RATE / KEY_INTERVAL) < 2].max() < 5 * power.mean()
