"""Label every picture that has its features, for the student.

python -m scripts.guide.label WORK

Writes WORK/labels/NAME.png, whose channels are the chance of skin, its kind, and a number for each face and hand; and
NAME.npy, a short description of each patch, which the student also learns.
"""

import cv2
import numpy as np
import torch
from tqdm import tqdm

from scripts.guide.annotations import FACE, HAND, annotate, eyes_and_lips, outline
from scripts.guide.landmarks import Landmarks, landmarks_of
from scripts.guide.network import DESCRIPTION_SIZE, DEVICE
from scripts.guide.sources import SKIN, Picture, command_line, gathered, replacing
from scripts.guide.teacher import Teacher, at_patch_size

COLOUR_WEIGHT = 0.5
LIFT, CERTAIN = 1.2, 4.0  # log odds
NEARBY = 0.025  # of the picture's mean side
MAX_PARTS = 255


class Describer:
    """The leading principal components of DINOv2's last layer, half whitened."""

    def __init__(self, pictures: list[Picture]) -> None:
        patches = [self._last_layer(np.load(picture.file("features", ".npy"))) for picture in pictures]
        sample = np.concatenate([part.reshape(-1, part.shape[2])[::11] for part in patches])
        variances, axes = np.linalg.eigh(np.cov(sample.T))
        self._mean = sample.mean(0)
        self._axes = (axes / np.abs(variances) ** 0.25)[:, -DESCRIPTION_SIZE:].astype(np.float32)

    @staticmethod
    def _last_layer(features: np.ndarray) -> np.ndarray:
        return features[..., features.shape[2] // 2 :].astype(np.float32)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        description = (self._last_layer(features) - self._mean) @ self._axes
        return (description / np.linalg.norm(description, axis=2, keepdims=True)).astype(np.float16)


def emboldened(logits: np.ndarray) -> np.ndarray:
    """The teacher is timid about small and blurred limbs, so raise its answer wherever nothing nearby is certain."""
    window = (2 * round(NEARBY * logits.size**0.5) + 1,) * 2
    peak = cv2.blur(cv2.dilate(logits, np.ones(window, np.uint8)), window)
    return logits + LIFT * np.clip(1 - peak / CERTAIN, 0, 1)


def sharpened(logits: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Move the teacher's edges onto the picture's, by the colours that it is sure of nearby."""
    skin = logits > 1.5
    if skin.sum() < 30:
        return logits
    nearby = cv2.dilate(skin.view(np.uint8), np.ones((41, 41), np.uint8)) > 0
    bins = (cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)[nearby] // np.array([16, 4, 4])) @ [4096, 64, 1]
    densities = []
    for sure in (skin[nearby], logits[nearby] < -1.5):
        counts = np.bincount(bins[sure], minlength=16 * 4096).astype(np.float32).reshape(16, 64, 64)
        for axis in range(3):
            counts = 2 * counts + np.roll(counts, 1, axis) + np.roll(counts, -1, axis)
        densities.append(counts.ravel() / max(counts.sum(), 1) + 1e-4)
    logits = logits.copy()
    logits[nearby] += COLOUR_WEIGHT * np.clip(np.log(densities[0] / densities[1]), -4, 2)[bins]
    return logits


def numbered_parts(skin: np.ndarray, kind: np.ndarray, marks: Landmarks) -> np.ndarray:
    """A number for each face and hand. Landmarks part those that touch; the rest are taken for one if connected."""
    numbers, count = np.zeros(kind.shape, np.int32), 0
    for which, found in ((FACE, marks.faces), (HAND, marks.hands)):
        left = (kind == which) & (skin > 0.3 * SKIN)
        if found:
            cores = [outline(np.array(points), which, kind.shape) for points in found]
            distances = np.array(
                [cv2.distanceTransform(1 - core, cv2.DIST_L2, 3) / (core.sum() + 1) ** 0.5 for core in cores]
            )
            claimed = left & (distances.min(0) < 0.5)
            numbers[claimed] = count + 1 + distances.argmin(0)[claimed]
            left, count = left & ~claimed, count + len(found)
        more, pieces = cv2.connectedComponents(cv2.dilate(left.view(np.uint8), np.ones((5, 5), np.uint8)))
        numbers[left] = count + pieces[left]
        count += more - 1
    return np.where(numbers <= MAX_PARTS, numbers, 0).astype(np.uint8)


@torch.no_grad()
def label(teacher: Teacher, picture: Picture, features: np.ndarray) -> np.ndarray:
    rgb = picture.rgb()
    if picture.entry.no_skin:
        return np.zeros_like(rgb)
    answers = teacher(*(torch.from_numpy(part[None]).to(DEVICE) for part in (features, at_patch_size(rgb, features))))
    logits, kinds = (cv2.resize(answer[0].permute(1, 2, 0).cpu().numpy(), rgb.shape[1::-1]) for answer in answers)
    marks, published = landmarks_of(picture), annotate(picture, rgb.shape)
    kind = np.where(published.kind == HAND, HAND, kinds.argmax(2)).astype(np.uint8)
    skin = SKIN / 2 * (1 + np.tanh(0.65 * sharpened(emboldened(logits), rgb)))
    skin *= 1 - eyes_and_lips(marks, kind.shape) * (kind != HAND) / np.float32(255)
    if picture.has_mask and not picture.entry.source.mask_error:  # or the teacher's edges are the better
        skin = np.where(published.known == SKIN, published.skin, skin)
    return np.dstack([skin.round().astype(np.uint8), kind, numbered_parts(skin, kind, marks)])


def main() -> None:
    work = command_line(__doc__).parse_args().work
    pictures = [picture for picture in gathered(work) if picture.file("features", ".npy").exists()]
    describe = Describer([picture for picture in pictures if picture.entry.taught][:600])
    teacher = Teacher(np.load(pictures[0].file("features", ".npy")).shape[2]).to(DEVICE).eval()
    teacher.load_state_dict(torch.load(work / "teacher.pt", map_location=DEVICE))
    for picture in tqdm([picture for picture in pictures if not picture.file("labels", ".png").exists()], "labels"):
        features = np.load(picture.file("features", ".npy"))
        with replacing(picture.file("labels", ".npy")) as draft:
            np.save(draft, describe(features))
        with replacing(picture.file("labels", ".png")) as draft:
            cv2.imwrite(str(draft), label(teacher, picture, features))


if __name__ == "__main__":
    main()
