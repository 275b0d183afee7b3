"""A depthwise convolution that trains quickly on a CPU.

PyTorch has fast gradients for only some sizes and strides. The rest take much of a step, and in bfloat16 most of it.
"""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from skinseg_cli.jit import kernel


class Depthwise(nn.Conv2d):
    def __init__(self, channels: int, size: int, stride: int = 1) -> None:
        super().__init__(channels, channels, size, stride, size // 2, groups=channels, bias=False)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if self.training and features.is_cpu and features.requires_grad:
            return _Convolve.apply(features, self.weight.to(features.dtype), self.stride[0])
        return super().forward(features)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: torch.Tensor, weight: torch.Tensor, stride: int) -> torch.Tensor:
        context.save_for_backward(features, weight)
        context.stride = stride
        return functional.conv2d(features, weight, None, stride, weight.shape[2] // 2, groups=len(weight))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        (features, weight), stride = context.saved_tensors, context.stride
        channels, _, size, _ = weight.shape
        taps = np.zeros((size, size, channels), np.float32)
        for pair in zip(features.detach(), gradient, strict=True):  # a picture at a time stays in the cache
            given, pull = (part.permute(1, 2, 0).float().contiguous().numpy() for part in pair)
            _add_products(given, pull, stride, taps)
        spread = gradient
        if stride > 1:
            spread = torch.zeros_like(features)
            spread[..., ::stride, ::stride] = gradient
        back = functional.conv2d(spread, weight.flip(2, 3), padding=size // 2, groups=channels)
        return back, torch.from_numpy(taps).permute(2, 0, 1)[:, None], None


@kernel
def _add_products(features: np.ndarray, gradient: np.ndarray, stride: int, taps: np.ndarray) -> None:
    (height, width, channels), size = features.shape, len(taps)
    for row in range(len(gradient)):
        for column in range(gradient.shape[1]):
            top, left = stride * row - size // 2, stride * column - size // 2
            for y in range(max(top, 0), min(top + size, height)):
                for x in range(max(left, 0), min(left + size, width)):
                    for channel in range(channels):
                        taps[y - top, x - left, channel] += features[y, x, channel] * gradient[row, column, channel]
