"""Describe every picture's patches with DINOv2, which is most of the teacher's cost, and so done once.

python -m scripts.guide.features WORK
"""

import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from scripts.guide import augment
from scripts.guide.network import DEVICE, normalised
from scripts.guide.sources import SKIN, Picture, command_line, gathered, replacing

BACKBONE = "facebook/dinov2-with-registers-base"
PATCH, LAYERS = 14, (8, 12)
VARIANT_PATCHES = 14  # a side
VARIANT_SIDE = 16 * VARIANT_PATCHES


class Variant(NamedTuple):
    """A reframed, relit and degraded crop of a picture whose skin is known."""

    framing: np.ndarray
    rgb: np.ndarray


def has_variant(picture: Picture) -> bool:
    return picture.entry.taught and picture.entry.source.truth != "unknown"


def variant_of(picture: Picture) -> Variant:
    rng = np.random.default_rng(zlib.crc32(picture.entry.name.encode()))
    rgb = picture.rgb()
    mask = picture.published_mask(rgb.shape)
    spots = np.argwhere(mask == SKIN)
    centre = rng.choice(spots)[::-1] if len(spots) else np.array(mask.shape[::-1]) / 2
    framing = augment.random_framing(rng, centre, augment.log_uniform(rng, *picture.entry.source.scales), VARIANT_SIDE)
    rgb, mask = (augment.crop(image, framing, VARIANT_SIDE) for image in (rgb, mask))
    return Variant(framing, augment.degrade(rng, augment.relight(rng, rgb, mask)))


class Int8Linear(nn.Module):
    """A linear layer in 8 bits, which makes the backbone half as fast again on a CPU.

    A few channels and tokens are far larger than the rest, and would take all the levels. So each channel's size is
    shared with its weights (SmoothQuant: Xiao et al. 2023), and each token is scaled by itself.
    """

    def __init__(self, layer: nn.Linear, channel_sizes: torch.Tensor) -> None:
        super().__init__()
        self.bias = layer.bias
        self.smoothing = (layer.weight.abs().amax(0).clamp(min=1e-5) / channel_sizes.clamp(min=0.05)).sqrt()
        weight = layer.weight / self.smoothing
        steps = weight.abs().amax(1).clamp(min=1e-8).double() / 63  # 7 bits: x86 without VNNI overflows on 8
        with warnings.catch_warnings(action="ignore"):  # that PyTorch's quantised tensors are deprecated
            levels = torch.quantize_per_channel(
                weight, steps, torch.zeros(len(steps), dtype=torch.long), 0, torch.qint8
            )
        self.packed = torch.ops.quantized.linear_prepack(levels, None)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        tokens = tokens * self.smoothing
        sizes = torch.maximum(tokens.amax(-1, True), -tokens.amin(-1, True))
        return torch.addcmul(self.bias, torch.ops.quantized.linear_dynamic(tokens.div_(sizes), self.packed), sizes)


class Backbone:
    @torch.no_grad()
    def __init__(self, name: str, sample: np.ndarray) -> None:
        from transformers import AutoModel  # slow to import, and the other steps only read this one's files

        self.model = AutoModel.from_pretrained(name).to(DEVICE).eval()
        if DEVICE.type != "cpu":
            return
        inputs: dict[nn.Module, torch.Tensor] = {}
        layers = {path: layer for path, layer in self.model.named_modules() if isinstance(layer, nn.Linear)}
        for layer in layers.values():
            layer.register_forward_pre_hook(lambda layer, given: inputs.update({layer: given[0][0]}))
        rows, columns, _ = self.describe(sample, 400).shape
        for path, layer in layers.items():
            self.model.set_submodule(path, Int8Linear(layer, inputs[layer][-rows * columns :].abs().amax(0)))

    @torch.no_grad()
    def describe(self, rgb: np.ndarray, patches: int) -> np.ndarray:
        """(rows, columns, channels) float16, for about that many patches."""
        scale = (patches / rgb.shape[0] / rgb.shape[1]) ** 0.5
        rows, columns = (round(side * scale) for side in rgb.shape[:2])
        pixels = torch.from_numpy(augment.resized(rgb, (columns * PATCH, rows * PATCH))[None]).to(DEVICE)
        states = self.model(normalised(pixels), output_hidden_states=True).hidden_states
        layers = [states[layer][0, -rows * columns :] for layer in LAYERS]
        joined = torch.cat([functional.layer_norm(layer, layer.shape[1:]) for layer in layers], 1)
        return joined.reshape(rows, columns, -1).half().cpu().numpy()


def store(backbone: Backbone, picture: Picture) -> None:
    if not (path := picture.file("features", ".npy")).exists():
        with replacing(path) as draft:
            np.save(draft, backbone.describe(picture.rgb(), picture.entry.source.patches))
    if has_variant(picture) and not (path := picture.file("variants", ".npy")).exists():
        with replacing(path) as draft:
            np.save(draft, backbone.describe(variant_of(picture).rgb, VARIANT_PATCHES**2))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--backbone", default=BACKBONE)
    args = parser.parse_args()
    pictures = gathered(args.work)
    backbone = Backbone(args.backbone, min(pictures, key=lambda picture: picture.entry.name).rgb())
    cores = torch.get_num_threads()
    torch.set_num_threads(1)  # a picture a core is faster than the cores sharing each
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(cores) as pool:
        list(tqdm(pool.map(partial(store, backbone), pictures), "features", len(pictures)))


if __name__ == "__main__":
    main()
