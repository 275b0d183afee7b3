"""Fit the teacher: a convolutional decoder over DINOv2's stored features and the pixels.

python -m scripts.guide.teacher WORK

It learns skin from the published masks, with eyes and lips cut out, and face, hand and body from the landmarks.
"""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import nn
from torch.nn import functional
from tqdm import trange

from scripts.guide import augment
from scripts.guide.annotations import UNKNOWN, Annotation, annotate
from scripts.guide.features import VARIANT_SIDE, has_variant, variant_of
from scripts.guide.network import DEVICE, normalised
from scripts.guide.sources import Picture, command_line, gathered, replacing

CELL = 16  # pixels to a patch, as the decoder sees the picture
WINDOW, BATCH = 10, 16  # patches a side, and windows in a step
STEPS, RATE = 1600, 3e-3
SKIN_BONUS = 0.5  # on unfamiliar pictures the teacher misses skin far more often than it invents it


def _block(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Teacher(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.patches = nn.Sequential(nn.Dropout2d(0.3), _block(channels, 256, 1))
        self.context = nn.Sequential(_block(256, 96, 1), _block(96, 96), nn.Conv2d(96, 256, 1))
        self.kinds = nn.Sequential(nn.Conv2d(256, 3 * 4, 1), nn.PixelShuffle(2))
        self.spread = nn.Sequential(nn.Conv2d(256, 40 * 4, 1), nn.PixelShuffle(2))
        self.down = nn.ModuleList([_block(3, 8, 4, 2), _block(8, 16, 4, 2), _block(16, 24, 4, 2)])
        self.up = nn.ModuleList(
            [
                nn.Sequential(_block(40 + 24, 48), _block(48, 16)),
                nn.Sequential(_block(16 + 16, 24), _block(24, 8)),
                nn.Sequential(_block(8 + 8, 8), nn.Conv2d(8, 1, 3, padding=1)),
            ]
        )

    def forward(self, features: torch.Tensor, rgb: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From two (batch, height, width, channels): the logits of skin at half size, and of kinds at an eighth."""
        patches = self.patches(features.float().permute(0, 3, 1, 2))
        patches = patches + self.context(patches)
        pixels = [normalised(rgb)]
        for layer in self.down:
            pixels.append(layer(pixels[-1]))
        skin = self.spread(patches)
        for layer in self.up:
            fine = pixels.pop()
            skin = layer(torch.cat([functional.interpolate(skin, fine.shape[2:], mode="bilinear"), fine], 1))
        return skin, self.kinds(patches)


def at_patch_size(rgb: np.ndarray, features: np.ndarray) -> np.ndarray:
    return augment.resized(rgb, (CELL * features.shape[1], CELL * features.shape[0]))


class View(NamedTuple):
    picture: Picture
    features: np.ndarray
    rgb: np.ndarray
    truth: np.ndarray  # an Annotation's layers at half the size, last

    @classmethod
    def of(cls, picture: Picture, folder: str, rgb: np.ndarray, annotation: Annotation) -> "View":
        features = np.load(picture.file(folder, ".npy"))
        size = (CELL // 2 * features.shape[1], CELL // 2 * features.shape[0])
        layers = [cv2.resize(layer, size, interpolation=cv2.INTER_AREA) for layer in annotation[:2]]
        layers.append(cv2.resize(annotation.kind, size, interpolation=cv2.INTER_NEAREST_EXACT))
        return cls(picture, features, at_patch_size(rgb, features), np.dstack(layers))

    def window(self, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A square of patches, most often around skin. It wraps around a view that is too narrow."""
        coarse = self.truth[4::8, 4::8]
        spots = np.argwhere(coarse[..., 0] > 127 if self.picture.has_mask else coarse[..., 2] != UNKNOWN)
        centre = rng.choice(spots) if len(spots) and rng.random() < 0.8 else rng.integers(coarse.shape[:2])
        top, left = (centre - rng.integers(1, WINDOW - 1, 2)).clip(
            0, np.maximum(np.array(coarse.shape[:2]) - WINDOW, 0)
        )

        def cut(image: np.ndarray) -> np.ndarray:
            unit = len(image) // len(self.features)
            span = np.arange(unit * WINDOW)
            return image.take(unit * top + span, 0, mode="wrap").take(unit * left + span, 1, mode="wrap")

        # The pixels' own light is varied, so that the decoder uses them for edges and the features for what is skin.
        gains = augment.random_lamp(rng) ** (1 / augment.GAMMA) * augment.log_uniform(rng, 0.7, 1.2)
        return cut(self.features), cv2.transform(cut(self.rgb), np.diag(gains)), cut(self.truth)


def views_of(picture: Picture) -> list[View]:
    rgb = picture.rgb()
    annotation = annotate(picture, rgb.shape)
    views = [View.of(picture, "features", rgb, annotation)]
    if has_variant(picture):
        framing, rgb = variant_of(picture)
        layers = [augment.crop(layer, framing, VARIANT_SIDE) for layer in annotation[:2]]
        kind = augment.crop(annotation.kind, framing, VARIANT_SIDE, cv2.INTER_NEAREST)
        views.append(View.of(picture, "variants", rgb, Annotation(layers[0], layers[1], kind)))
    return [view for view in views if view.truth[..., 1].any() or (view.truth[..., 2] != UNKNOWN).any()]


def loss_of(logits: torch.Tensor, kinds: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    skin, known = (truth[..., :2] / 255).unbind(3)
    logits, chance = logits[:, 0], logits[:, 0].detach().sigmoid()
    kind_loss = functional.cross_entropy(kinds, truth[:, 2::4, 2::4, 2].long(), ignore_index=UNKNOWN, reduction="none")
    on_skin = functional.avg_pool2d(torch.where(known > 0.5, skin, chance), 4)
    skin_loss = functional.binary_cross_entropy_with_logits(logits, skin, known * (1 + SKIN_BONUS * skin))
    return skin_loss + 0.1 * (kind_loss * on_skin).sum() / (on_skin.sum() + 1)


@torch.no_grad()
def report(teacher: Teacher, views: list[View]) -> None:
    """Against the held-out masks: F1, or the share marked where there is no skin."""
    counts: dict[str, np.ndarray] = {}
    for view in views:
        logits, _ = teacher(*(torch.from_numpy(part[None]).to(DEVICE) for part in (view.features, view.rgb)))
        judged = view.truth[..., 1] > 127
        found, skin = logits[0, 0].cpu().numpy()[judged] > 0, view.truth[..., 0][judged] > 127
        entry = view.picture.entry
        name = (
            "marked without skin"
            if entry.no_skin
            else f"F1 on {entry.source.name if view.picture.has_mask else 'landmarks'}"
        )
        ratio = [found.sum(), found.size] if entry.no_skin else [2 * (found & skin).sum(), found.sum() + skin.sum()]
        counts[name] = counts.get(name, 0) + np.array(ratio)
    print(*(f"{name}: {part / whole:.4f}" for name, (part, whole) in counts.items() if whole), sep="\n")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    args = parser.parse_args()
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    every = [view for picture in gathered(args.work) if picture.entry.taught for view in views_of(picture)]
    views = [view for view in every if not view.picture.entry.held_out]

    teacher = Teacher(views[0].features.shape[2]).to(DEVICE).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(teacher.parameters(), RATE, weight_decay=0.05, fused=True)
    for step in trange(args.steps, desc="teacher"):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 50, 1, 1.5 * (1 - step / args.steps))
        windows = [views[pick].window(rng) for pick in rng.choice(len(views), BATCH)]
        features, rgb, truth = (torch.from_numpy(np.stack(part)).to(DEVICE) for part in zip(*windows, strict=True))
        optimiser.zero_grad()
        logits, kinds = teacher(features, rgb)
        loss_of(logits, kinds, truth).backward()
        optimiser.step()
    with replacing(args.work / "teacher.pt") as draft:
        torch.save(teacher.state_dict(), draft)
    report(teacher.eval(), [view for view in every if view.picture.entry.held_out])


if __name__ == "__main__":
    main()
