"""Train a student on the teacher's labels.

    python -m scripts.guide.distil DATA/train WORK small|large

Resumes from WORK/NAME-checkpoint.pt. WORK/NAME.pt is the running average of the weights
that scored best on the held-out pictures.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from scripts.guide import augment
from scripts.guide.crops import COARSE, Crops, Example
from scripts.guide.network import DEVICE, RECIPES, STRIDE, Student, normalised
from scripts.guide.pictures import find_pictures

# Crops in a batch, and their side. Many small ones teach faster; large ones are more like whole frames.
FIRST_HALF, SECOND_HALF = (16, 192), (8, 288)
DECODER_RATE, WARM_UP = 3e-3, 200
CHECK_EVERY, AVERAGE_EVERY = 500, 10
HELD_OUT_AREA = 384 * 288


def load_examples(train: Path, work: Path, *, held_out: bool, one_in: int = 1) -> list[Example]:
    pictures = [picture for picture in find_pictures(train) if picture.held_out == held_out]
    return [Example.load(picture, work / "labels") for picture in pictures[::one_in]]


def held_out_f1(logits_of: Callable[[np.ndarray], np.ndarray], examples: list[Example]) -> float:
    """F1 against the labels, pooled within each source of skin, on pictures half of which are relit."""
    rng = np.random.default_rng(0)
    counts: dict[str, np.ndarray] = {}
    for number, example in enumerate(examples):
        scale = (HELD_OUT_AREA / example.skin.size) ** 0.5
        size = [32 * round(side * scale / 32) for side in example.skin.shape[::-1]]
        rgb, skin = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (example.rgb, example.skin))
        if number % 2:
            rgb = augment.degrade(rng, augment.relight(rng, rgb, skin))
        found, truth = cv2.resize(logits_of(rgb), size) > 0, skin > 127
        pool = example.source if example.source in {"skin/ccp", "unlabelled/fairface", "skin/hgr"} else "scenes"
        counts[pool] = counts.get(pool, 0) + np.array([2 * (found & truth).sum(), found.sum() + truth.sum()])
    return float(
        np.average(
            [hit / total for hit, total in counts.values()], weights=[3 if pool == "scenes" else 1 for pool in counts]
        )
    )


def loss_of(logits: torch.Tensor, coarse: torch.Tensor, skin: torch.Tensor, description: torch.Tensor) -> torch.Tensor:
    """Cross-entropy and Dice on the label, and the angle to the teacher's description of what else is there."""
    chance = logits.sigmoid()
    dice = 1 - (2 * (chance * skin).sum((1, 2, 3)) + 12) / ((chance + skin).sum((1, 2, 3)) + 12)
    coarse_skin = functional.avg_pool2d(skin, COARSE // STRIDE)
    return (
        functional.binary_cross_entropy_with_logits(logits, skin)
        + 0.4 * dice.mean()
        + 0.3 * functional.binary_cross_entropy_with_logits(coarse[:, :1], coarse_skin)
        + 0.6 * (1 - (functional.normalize(coarse[:, 1:], dim=1) * description).sum(1).mean())
    )


def keep_slow_layers_in_float(student: Student) -> None:
    """On a CPU, wide or strided depthwise convolutions learn five times slower in bfloat16."""
    for layer in student.modules():
        if (
            isinstance(layer, torch.nn.Conv2d)
            and layer.groups > 1
            and (layer.kernel_size[0], layer.stride[0]) != (3, 1)
        ):
            layer.forward = partial(_convolve_in_float, layer)


def _convolve_in_float(layer: torch.nn.Conv2d, features: torch.Tensor) -> torch.Tensor:
    with torch.autocast(DEVICE.type, enabled=False):
        exact = functional.conv2d(features.float(), layer.weight, None, layer.stride, layer.padding, 1, layer.groups)
    return exact.to(features.dtype)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("student", choices=RECIPES)
    args = parser.parse_args()
    recipe = RECIPES[args.student]
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    crops = Crops(load_examples(args.train, args.work, held_out=False))
    held_out = load_examples(args.train, args.work, held_out=True)

    student = Student(recipe, pretrained=True).to(DEVICE, memory_format=torch.channels_last)
    average = AveragedModel(student, multi_avg_fn=get_ema_multi_avg_fn(0.95), use_buffers=True).eval()
    keep_slow_layers_in_float(student)
    backbone = [*student.stem.parameters(), *student.stages.parameters()]
    optimiser = torch.optim.AdamW(
        [{"params": backbone}, {"params": student.decoder.parameters()}], weight_decay=0.02, fused=True
    )
    parts = {"student": student, "average": average, "optimiser": optimiser}
    checkpoint, first, best = args.work / f"{args.student}-checkpoint.pt", 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        first, best = saved["step"], saved["best"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    @torch.no_grad()
    def logits_of(rgb: np.ndarray) -> np.ndarray:
        return average(normalised(torch.from_numpy(rgb[None]).to(DEVICE)))[0][0, 0].cpu().numpy()

    forward, started, losses = torch.compile(student, dynamic=False), time.monotonic(), []
    for step in range(first + 1, recipe.steps + 1):
        share = min(step / WARM_UP, 1, 1.25 * (1 - step / recipe.steps) + 0.005)
        for group, rate in zip(optimiser.param_groups, (recipe.rate, DECODER_RATE), strict=True):
            group["lr"] = share * rate
        batch = crops.batch(np.random.default_rng(step), *(FIRST_HALF if step <= recipe.steps / 2 else SECOND_HALF))
        rgb, skin, description = (torch.from_numpy(part).to(DEVICE) for part in batch)
        with torch.autocast(DEVICE.type, torch.bfloat16):
            logits, coarse = forward(normalised(rgb))
        loss = loss_of(logits.float(), coarse.float(), skin[:, None], description.permute(0, 3, 1, 2))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        if step % AVERAGE_EVERY == 0:
            average.update_parameters(student)
        if step % CHECK_EVERY == 0 or step == recipe.steps:
            score = held_out_f1(logits_of, held_out)
            if score > best:
                best = score
                torch.save(average.module.state_dict(), args.work / f"{args.student}.pt")
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save({"step": step, "best": best, **state}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            minutes = (time.monotonic() - started) / 60
            print(f"step {step}  loss {np.mean(losses):.3f}  held-out F1 {score:.4f}  {minutes:.1f} min", flush=True)
            losses.clear()


if __name__ == "__main__":
    main()
