"""The student's optimiser."""

from collections.abc import Iterable
from concurrent.futures import Executor

import torch

MOMENTUM, DECAY, DAMPING = 0.9, 0.02, 1e-4
ADAM_SIZE = 0.2  # the root mean square of Adam's usual step, over its rate


def is_matrix(weight: torch.Tensor) -> bool:
    """Whether it is a pointwise convolution that mixes many channels."""
    return weight.dim() == 4 and min(weight.shape[:2]) >= 16


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are made equal (Jordan et al. 2024), so that rare features learn as fast as any.

    PyTorch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, groups: Iterable[dict[str, object]], pool: Executor) -> None:
        super().__init__(groups, {"lr": 0.0})
        self._pool = pool

    def step(self) -> None:
        pairs = [(weight, group["lr"]) for group in self.param_groups for weight in group["params"]]
        list(self._pool.map(self._change, *zip(*pairs, strict=True)))

    @torch.no_grad()
    def _change(self, weight: torch.Tensor, rate: float) -> None:
        assert weight.grad is not None
        gradient = weight.grad.flatten(1)
        momentum = self.state[weight].setdefault("momentum", torch.zeros_like(gradient))
        momentum.lerp_(gradient, 1 - MOMENTUM)
        change = _whitened(gradient.lerp(momentum, MOMENTUM))
        change *= ADAM_SIZE / change.square().mean().sqrt().clamp(min=1e-12)
        weight.mul_(1 - rate * DECAY).sub_(change.reshape(weight.shape), alpha=rate)


def _whitened(matrix: torch.Tensor) -> torch.Tensor:
    if len(matrix) > matrix.shape[1]:
        return _whitened(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-20)
    squares, axes = torch.linalg.eigh(matrix @ matrix.T)
    return (axes * (squares + DAMPING * squares[-1] + 1e-12).rsqrt()) @ axes.T @ matrix
