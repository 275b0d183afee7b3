"""The students: a MobileNet under a thin feature pyramid."""

from typing import NamedTuple

import timm
import torch
from torch import nn
from torch.nn import functional

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
DESCRIPTION_SIZE = 64
STRIDE = 4
PYRAMID_WIDTHS = (192, 64, 32)  # the channels that are merged at strides 16, 8 and 4


class Recipe(NamedTuple):
    backbone: str
    taps: dict[int, int]  # the stages that end strides 4 to 32, with their channels
    rate: float  # in proportion to the backbone's weights: five times this wipes out what they knew
    steps: int


RECIPES = {
    # Only convolutions, ReLU and addition, which onnxruntime runs twice as fast in 8 bits.
    "small": Recipe("mobilenetv4_conv_small.e2400_r224_in1k", {0: 32, 1: 64, 2: 96, 3: 128}, 1.8e-4, 15000),
    "large": Recipe("mobilenetv3_large_100.ra_in1k", {1: 24, 2: 40, 4: 112, 5: 160}, 6e-4, 7000),
}


def normalised(rgb: torch.Tensor) -> torch.Tensor:
    """(batch, height, width, 3) bytes as both backbones expect them."""
    mean, deviation = torch.tensor([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], device=rgb.device)
    return ((rgb.float() - mean) / deviation).permute(0, 3, 1, 2)


def convolution(inputs: int, outputs: int, size: int = 1, *, relu: bool = True) -> nn.Sequential:
    """Pointwise, or depthwise when `size` is over 1."""
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=inputs if size > 1 else 1, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True) if relu else nn.Identity())


class Merge(nn.Module):
    """One step down the pyramid: double the coarse features, add the fine ones, and mix."""

    def __init__(self, fine: int, width: int, outputs: int, size: int) -> None:
        super().__init__()
        self.lateral = convolution(fine, width, relu=False)
        self.mix = nn.Sequential(convolution(width, width, size), convolution(width, outputs))

    def forward(self, coarse: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
        return self.mix(functional.interpolate(coarse, scale_factor=2.0) + self.lateral(fine))


class Student(nn.Module):
    """Logits of skin at a quarter of the input's size, whose sides are multiples of 32."""

    def __init__(self, recipe: Recipe, *, pretrained: bool) -> None:
        super().__init__()
        backbone = timm.create_model(recipe.backbone, pretrained=pretrained)
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1)
        self.stages = nn.ModuleList(backbone.blocks[: max(recipe.taps) + 1])
        self.taps = list(recipe.taps)
        at_4, at_8, at_16, at_32 = recipe.taps.values()
        wide, middle, narrow = PYRAMID_WIDTHS
        self.decoder = nn.ModuleDict(
            {
                "top": nn.Sequential(convolution(at_32, 384), convolution(384, wide)),
                "to_16": Merge(at_16, wide, 128, 5),
                "narrow": convolution(128, middle),
                "to_8": Merge(at_8, middle, narrow, 5),
                "to_4": Merge(at_4, narrow, 32, 3),
                "logits": nn.Conv2d(32, 1, 1),
                "description": nn.Conv2d(128, DESCRIPTION_SIZE + 1, 1),
            }
        )
        nn.init.constant_(self.decoder["logits"].bias, -2.0)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits and, for training only, a coarse logit with the teacher's description, at a sixteenth."""
        features = [self.stem(pixels)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        at_4, at_8, at_16, at_32 = (features[stage + 1] for stage in self.taps)
        decoder = self.decoder
        coarse = decoder["to_16"](decoder["top"](at_32), at_16)
        fine = decoder["to_4"](decoder["to_8"](decoder["narrow"](coarse), at_8), at_4)
        return decoder["logits"](fine), decoder["description"](coarse)
