"""Train the student on the teacher's labels.

python -m scripts.guide.distil WORK

It resumes from its last checkpoint, and takes in labels that have been added since. The rate is constant until the
last quarter of the steps, so a finished run can be given more --steps, and goes on from there. WORK/student.pt is the
running average of the weights that scored best on the held-out pictures.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from scripts.guide import augment
from scripts.guide.crops import Batch, Crops, Example
from scripts.guide.network import COARSE_STRIDE, DEVICE, SKIN_STRIDE, Outputs, Student, normalised
from scripts.guide.sources import command_line, gathered, replacing

STEPS, COOLING = 12_000, 0.25
# Crops in a batch, and their side. Many small ones teach faster; large ones are more like whole frames.
STEADY_BATCH, COOLING_BATCH = (16, 192), (8, 288)
BACKBONE_RATE, DECODER_RATE, WARM_UP = 5e-4, 2.5e-3, 150
CHECK_EVERY, AVERAGE_EVERY = 500, 10
GAP, GAP_BONUS = 11, 3.0  # eyes, lips and the space between fingers are too few cells to count unless weighted
HELD_OUT_AREA = 352**2


def load_examples(work: Path, *, held_out: bool) -> list[Example]:
    pictures = [picture for picture in gathered(work) if picture.entry.held_out == held_out]
    return [Example(picture) for picture in pictures if picture.file("labels", ".png").exists()]


def held_out_f1(logits_of: Callable[[np.ndarray], np.ndarray], examples: list[Example]) -> float:
    """Mean F1 over the pictures, a third of which are relit. One without skin scores 1 if nothing is marked."""
    rng, scores = np.random.default_rng(0), []
    for number, example in enumerate(examples):
        scale = (HELD_OUT_AREA / example.skin.size) ** 0.5
        width, height = (32 * round(side * scale / 32) for side in example.skin.shape[::-1])
        rgb, skin = (augment.resized(image, (width, height)) for image in (example.rgb, example.skin))
        if number % 3 == 0:
            rgb = augment.degrade(rng, augment.relight(rng, rgb, skin))
        found, truth = cv2.resize(logits_of(rgb), (width, height)) > 0, skin > 127
        slack = 0.004 * skin.size
        scores.append((2 * (found & truth).sum() + slack) / (found.sum() + truth.sum() + slack))
    return float(np.mean(scores))


def _dilated(maps: torch.Tensor) -> torch.Tensor:
    return functional.max_pool2d(functional.max_pool2d(maps, (GAP, 1), 1, (GAP // 2, 0)), (1, GAP), 1, (0, GAP // 2))


def loss_of(found: Outputs, *truth: torch.Tensor) -> torch.Tensor:
    """Cross-entropy and Dice on skin; kinds and centres on it; and the angle to the teacher's description."""
    skin, kinds, offsets, description = (part.reshape(*part.shape[:3], -1).permute(0, 3, 1, 2) for part in truth)
    chance = found.skin.sigmoid()
    dice = 1 - (2 * (chance * skin).sum((1, 2, 3)) + 48) / ((chance + skin).sum((1, 2, 3)) + 48)
    gaps = -_dilated(-_dilated(skin)) - skin
    coarse_skin = functional.avg_pool2d(skin, COARSE_STRIDE // SKIN_STRIDE)
    area = kinds.sum((1, 2, 3)) + 4
    wrong_kind = -(found.parts[:, :3].log_softmax(1) * kinds).sum((1, 2, 3)) / area
    off_centre = ((found.parts[:, 3:] - offsets[:, :2]).abs() * offsets[:, 2:]).sum((1, 2, 3)) / area
    return (
        functional.binary_cross_entropy_with_logits(found.skin, skin, 1 + GAP_BONUS * gaps)
        + 0.5 * dice.mean()
        + 0.2 * functional.binary_cross_entropy_with_logits(found.coarse[:, :1], coarse_skin)
        + 0.15 * wrong_kind.mean()
        + 0.3 * off_centre.mean()
        + 0.6 * (1 - (functional.normalize(found.coarse[:, 1:], dim=1) * description).sum(1).mean())
    )


class Batches(Dataset[Batch]):
    """Each step's batch depends only on its number."""

    def __init__(self, crops: Crops, cooling_from: int) -> None:
        self.crops, self.cooling_from = crops, cooling_from

    def __getitem__(self, step: int) -> Batch:
        size, side = STEADY_BATCH if step <= self.cooling_from else COOLING_BATCH
        return self.crops.batch(np.random.default_rng(step), size, side)

    def of(self, steps: range, workers: int) -> Iterator[list[torch.Tensor]]:
        for batch in DataLoader(self, None, sampler=steps, num_workers=workers):
            yield [part.to(DEVICE) for part in batch]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--workers", type=int, default=1, help="processes that make the crops")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)
    cooling_from = round(args.steps * (1 - COOLING))
    batches = Batches(Crops(load_examples(args.work, held_out=False)), cooling_from)
    held_out = load_examples(args.work, held_out=True)

    student = Student(pretrained=True).to(DEVICE, memory_format=torch.channels_last)
    student.stem.eval()
    average = AveragedModel(student, multi_avg_fn=get_ema_multi_avg_fn(0.96), use_buffers=True).eval()
    groups = [{"params": part.parameters()} for part in (student.stages, student.decoder)]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    parts = {"student": student, "average": average, "optimiser": optimiser}
    steady, cooling = args.work / "checkpoint.pt", args.work / f"checkpoint-of-{args.steps}.pt"
    done, best = 0, 0.0
    if steady.exists():
        saved = torch.load(cooling if cooling.exists() else steady, map_location=DEVICE)
        done, best = saved["step"], saved["best"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    @torch.no_grad()
    def logits_of(rgb: np.ndarray) -> np.ndarray:
        return average(normalised(torch.from_numpy(rgb[None]).to(DEVICE))).skin[0, 0].cpu().numpy()

    steps, started, losses = range(done + 1, args.steps + 1), time.monotonic(), []
    for step, (rgb, *truth) in zip(steps, batches.of(steps, args.workers), strict=True):
        share = min(step / WARM_UP, 1, (args.steps + 1 - step) / (args.steps + 1 - cooling_from))
        for group, rate in zip(optimiser.param_groups, (BACKBONE_RATE, DECODER_RATE), strict=True):
            group["lr"] = share * rate
        optimiser.zero_grad()
        loss = loss_of(student(normalised(rgb)), *truth)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        if step % AVERAGE_EVERY == 0:
            average.update_parameters(student)
        if step % CHECK_EVERY == 0 or step in {cooling_from, args.steps}:
            score = held_out_f1(logits_of, held_out)
            if score > best:
                with replacing(args.work / "student.pt") as draft:
                    torch.save(average.module.state_dict(), draft)
            best = max(score, best) if step > cooling_from else 0  # more labels may come, and change the scores
            with replacing(steady if step <= cooling_from else cooling) as draft:
                torch.save(
                    {"step": step, "best": best} | {name: part.state_dict() for name, part in parts.items()}, draft
                )
            minutes = (time.monotonic() - started) / 60
            print(f"step {step}  loss {np.mean(losses):.3f}  held-out F1 {score:.4f}  {minutes:.1f} min", flush=True)
            losses.clear()


if __name__ == "__main__":
    main()
