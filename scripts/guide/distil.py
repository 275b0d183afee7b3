"""Train the student on the teacher's labels.

python -m scripts.guide.distil WORK

It resumes from its last checkpoint. The rate is constant at first, so a finished run can be given more --steps, and
goes on from where it began to cool. WORK/student.pt lies between the weights of then and those of the end,
which errs less on unfamiliar pictures than either (Wortsman et al. 2022).
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from scripts.guide import augment
from scripts.guide.crops import Crops, Example
from scripts.guide.network import COARSE_STRIDE, DEVICE, SKIN_STRIDE, Outputs, Student, normalised
from scripts.guide.optimiser import DECAY, Muon, is_matrix
from scripts.guide.sources import command_line, gathered, replacing

STEPS, COOLING, LARGE = 12000, 0.6, 0.35  # the last shares of the steps, with a falling rate and with large crops
# Crops in a batch, and their side. Many small ones teach faster; large ones are more like whole frames.
SMALL_BATCH, LARGE_BATCH = (16, 192), (8, 288)
BATCHES = 2  # in a step, each on a thread: that is far faster than cores sharing one batch
BACKBONE_RATE, DECODER_RATE, WARM_UP = 5e-4, 2.5e-3, 150
COOLED_SHARE = 0.6  # of the last weights, in those that are kept
CHECK_EVERY, AVERAGE_EVERY = 500, 10
GAP_BONUS = 3.0  # eyes, lips and the space between fingers are too few cells to count unless weighted
USUAL_ERROR, ERROR_RATE = 0.12, 0.25
HELD_OUT_AREA, LEAST_SKIN = 352**2, 0.003


def load_examples(work: Path, *, held_out: bool) -> list[Example]:
    pictures = [picture for picture in gathered(work) if picture.entry.held_out == held_out]
    return [Example(picture) for picture in pictures if picture.file("labels", ".png").exists()]


def held_out_scores(logits_of: Callable[[np.ndarray], np.ndarray], examples: list[Example]) -> str:
    """Means over the pictures with skin, and over those without. A third of them are relit."""
    rng, scores, marked = np.random.default_rng(0), [], []
    for number, example in enumerate(examples):
        scale = (HELD_OUT_AREA / example.skin.size) ** 0.5
        width, height = (32 * round(side * scale / 32) for side in example.skin.shape[::-1])
        rgb, skin = (augment.resized(image, (width, height)) for image in (example.rgb, example.skin))
        if number % 3 == 0:
            rgb = augment.degrade(rng, augment.relight(rng, rgb, skin))
        found, truth = cv2.resize(logits_of(rgb), (width, height)) > 0, skin > 127
        if truth.mean() > LEAST_SKIN:
            scores.append(2 * (found & truth).sum() / (found.sum() + truth.sum()))
        elif not truth.any():
            marked.append(found.mean())
    return f"held-out F1 {np.mean(scores or np.nan):.4f}  marked without skin {np.mean(marked or np.nan):.2%}"


def loss_of(found: Outputs, *truth: torch.Tensor) -> torch.Tensor:
    """Cross-entropy and Dice on skin; kinds and centres on it; and the angle to the teacher's description."""
    skin, gaps, kinds, offsets, description = (part.reshape(*part.shape[:3], -1).movedim(3, 1) for part in truth)
    chance = found.skin.sigmoid()
    dice = 1 - (2 * (chance * skin).sum((1, 2, 3)) + 48) / ((chance + skin).sum((1, 2, 3)) + 48)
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


def errors_of(logits: torch.Tensor, skin: torch.Tensor) -> torch.Tensor:
    """For each crop, from 0 to 1: how much of what either calls skin the student has plainly wrong."""
    chance = logits[:, 0].detach().sigmoid()
    wrong = ((chance - skin).abs() > 0.6).sum((1, 2))
    return (wrong / (torch.maximum(chance, skin).sum((1, 2)) + 200)).cpu()


class BatchResult(NamedTuple):
    loss: float
    gradients: tuple[torch.Tensor, ...]
    picks: np.ndarray
    errors: torch.Tensor


def forward_backward(
    student: Student, crops: Crops, chances: np.ndarray, shape: tuple[int, int], seed: int, *, bfloat16: bool
) -> BatchResult:
    torch.set_flush_denormal(True)  # it holds for one thread
    rng, (size, side) = np.random.default_rng(seed), shape
    picks = rng.choice(len(chances), size, p=chances)
    rgb, *truth = (torch.from_numpy(part).to(DEVICE) for part in crops.batch(rng, picks, side))
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=bfloat16):
        found = Outputs(*(part.float() for part in student(normalised(rgb))))
    loss = loss_of(found, *truth)
    gradients = torch.autograd.grad(loss / BATCHES, student.trained())
    return BatchResult(loss.item(), gradients, picks, errors_of(found.skin, truth[0]))


def optimisers_of(student: Student, pool: ThreadPoolExecutor) -> tuple[Muon, torch.optim.AdamW]:
    def groups(matrices: bool) -> list[dict[str, object]]:
        return [
            {"params": [weight for weight in part.parameters() if is_matrix(weight) == matrices], "peak": rate}
            for part, rate in ((student.stages, BACKBONE_RATE), (student.decoder, DECODER_RATE))
        ]

    return Muon(groups(True), pool), torch.optim.AdamW(groups(False), betas=(0.9, 0.99), weight_decay=DECAY, fused=True)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--bfloat16", action="store_true", help="faster where the processor has it, else far slower")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(max(torch.get_num_threads() // BATCHES, 1))
    cv2.setNumThreads(0)
    cooling_from, large_from = (round(args.steps * (1 - share)) for share in (COOLING, LARGE))
    crops, pool = Crops(load_examples(args.work, held_out=False)), ThreadPoolExecutor(BATCHES)
    # Pictures that the student gets wrong come round more often: most backgrounds are learnt at once, a few not.
    errors = torch.full((len(crops.examples),), USUAL_ERROR)
    held_out = load_examples(args.work, held_out=True)

    student = Student(pretrained=True).to(DEVICE, memory_format=torch.channels_last)
    student.stem.eval()
    average = AveragedModel(student, multi_avg_fn=get_ema_multi_avg_fn(0.96), use_buffers=True).eval()
    optimisers = optimisers_of(student, pool)
    parts = {"student": student, "average": average, "muon": optimisers[0], "adam": optimisers[1]}
    steady, cooling = args.work / "checkpoint.pt", args.work / f"checkpoint-of-{args.steps}.pt"
    done = 0
    if steady.exists():
        saved = torch.load(cooling if cooling.exists() else steady, map_location=DEVICE)
        done, errors = saved["step"], saved["errors"].cpu()
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    @torch.no_grad()
    def logits_of(rgb: np.ndarray) -> np.ndarray:
        return average(normalised(torch.from_numpy(rgb[None]).to(DEVICE))).skin[0, 0].cpu().numpy()

    def learn(step: int) -> float:
        chances = crops.chances(0.5 * USUAL_ERROR + errors.numpy())
        shape = SMALL_BATCH if step <= large_from else LARGE_BATCH
        run = partial(forward_backward, student, crops, chances, shape, bfloat16=args.bfloat16)
        results = list(pool.map(run, range(BATCHES * step, BATCHES * (step + 1))))
        for weight, first, *rest in zip(student.trained(), *(result.gradients for result in results), strict=True):
            weight.grad = torch.empty_like(weight).copy_(sum(rest, first))  # fused Adam needs the weight's layout
        share = min(step / WARM_UP, 1, (args.steps + 1 - step) / (args.steps + 1 - cooling_from))
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = share * group["peak"]
            optimiser.step()
        if step % AVERAGE_EVERY == 0:
            average.update_parameters(student)
        for result in results:
            errors[result.picks] = errors[result.picks].lerp(result.errors, ERROR_RATE)
        return sum(result.loss for result in results) / BATCHES

    started = time.monotonic()
    checks = {*range(CHECK_EVERY, args.steps, CHECK_EVERY), cooling_from, args.steps}
    for last, step in pairwise([done, *sorted(check for check in checks if check > done)]):
        loss = np.mean([learn(number) for number in range(last + 1, step + 1)])
        scores = held_out_scores(logits_of, held_out)
        states = {name: part.state_dict() for name, part in parts.items()}
        with replacing(steady if step <= cooling_from else cooling) as draft:
            torch.save({"step": step, "errors": errors} | states, draft)
        minutes = (time.monotonic() - started) / 60
        print(f"step {step}  loss {loss:.3f}  {scores}  {minutes:.1f} min", flush=True)

    start, end = (torch.load(path, map_location=DEVICE)["average"] for path in (steady, cooling))
    average.load_state_dict({name: start[name] + COOLED_SHARE * (end[name] - start[name]) for name in end})
    with replacing(args.work / "student.pt") as draft:
        torch.save(average.module.state_dict(), draft)


if __name__ == "__main__":
    main()
