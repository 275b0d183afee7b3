"""The student: a MobileNet under a thin feature pyramid."""

from typing import NamedTuple

import timm
import torch
from torch import nn
from torch.nn import functional

from scripts.guide.depthwise import Depthwise

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BACKBONE = "mobilenetv3_large_100.ra_in1k"
SKIN_STRIDE, PARTS_STRIDE, COARSE_STRIDE = 2, 8, 16
DESCRIPTION_SIZE = 64
OFFSET_UNIT = 16  # pixels


def normalised(rgb: torch.Tensor) -> torch.Tensor:
    """(batch, height, width, 3) bytes as both backbones expect them."""
    mean, deviation = torch.tensor([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], device=rgb.device)
    return (rgb.permute(0, 3, 1, 2).float() - mean[:, None, None]) / deviation[:, None, None]


def convolution(inputs: int, outputs: int, size: int = 1, *, relu: bool = True) -> nn.Sequential:
    """Pointwise, or depthwise when `size` is over 1."""
    layer = Depthwise(inputs, size) if size > 1 else nn.Conv2d(inputs, outputs, 1, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True) if relu else nn.Identity())


class Merge(nn.Module):
    """One step down the pyramid: double the coarse features, add the fine ones, and mix."""

    def __init__(self, fine: int, width: int, outputs: int, size: int) -> None:
        super().__init__()
        self.lateral = convolution(fine, width, relu=False)
        self.mix = nn.Sequential(convolution(width, width, size), convolution(width, outputs))

    def forward(self, coarse: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
        return self.mix(functional.interpolate(coarse, scale_factor=2.0) + self.lateral(fine))


class SqueezeExcite(nn.Module):
    """The backbone's own, pooled by another call: the gradient of `mean` changes layout, which costs a fifth more."""

    def __init__(self, original: nn.Module) -> None:
        super().__init__()
        self.gate = nn.Sequential(*original.children())

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        pooled = functional.avg_pool2d(features, features.shape[2:]) if self.training else features.mean((2, 3), True)
        return features * self.gate(pooled)


class Outputs(NamedTuple):
    skin: torch.Tensor  # log odds
    parts: torch.Tensor  # the logits of face, hand and body, then x and y of the way to the face's or hand's centre
    coarse: torch.Tensor  # for training only: the log odds of skin, then the teacher's description of each patch


class Student(nn.Module):
    """Takes pictures whose sides are multiples of 32."""

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        blocks = backbone.get_submodule("blocks")
        for path, layer in list(blocks.named_modules()):
            if path.endswith(".se") and not isinstance(layer, nn.Identity):
                blocks.set_submodule(path, SqueezeExcite(layer))
            elif path.endswith(".conv_dw"):
                faster = Depthwise(layer.in_channels, layer.kernel_size[0], layer.stride[0])
                faster.weight = layer.weight
                blocks.set_submodule(path, faster)
        first, (entry, *rest), to_8, to_16, at_16, to_32, _ = blocks.children()
        # The layers at half size see only edges and colours, and would take a third of the time to train.
        self.stem = nn.Sequential(backbone.get_submodule("conv_stem"), backbone.get_submodule("bn1"), first, entry)
        self.stem.requires_grad_(False)
        self.stages = nn.ModuleList([nn.Sequential(*rest), to_8, nn.Sequential(to_16, at_16), to_32])
        self.decoder = nn.ModuleDict(
            {
                "top": nn.Sequential(convolution(160, 384), convolution(384, 192)),
                "to_16": Merge(112, 192, 128, 5),
                "narrow": convolution(128, 64),
                "to_8": Merge(40, 64, 64, 3),
                "narrower": convolution(64, 32),
                "to_4": Merge(24, 32, 32, 3),
                "skin": nn.Sequential(nn.Conv2d(32, 4, 1), nn.PixelShuffle(2)),
                "parts": nn.Sequential(convolution(128, 64), nn.Conv2d(64, 5 * 4, 1), nn.PixelShuffle(2)),
                "fine_parts": nn.Conv2d(64, 5, 1),
                "coarse": nn.Conv2d(128, 1 + DESCRIPTION_SIZE, 1),
            }
        )
        nn.init.constant_(self.decoder.get_parameter("skin.0.bias"), -2.0)

    def trained(self) -> list[nn.Parameter]:
        return [weight for weight in self.parameters() if weight.requires_grad]

    def forward(self, pixels: torch.Tensor) -> Outputs:
        features = [self.stem(pixels)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        _, at_4, at_8, at_16, at_32 = features
        decoder = self.decoder
        coarse = decoder["to_16"](decoder["top"](at_32), at_16)
        middle = decoder["to_8"](decoder["narrow"](coarse), at_8)
        fine = decoder["to_4"](decoder["narrower"](middle), at_4)
        parts = decoder["parts"](coarse) + decoder["fine_parts"](middle)
        return Outputs(decoder["skin"](fine), parts, decoder["coarse"](coarse))
