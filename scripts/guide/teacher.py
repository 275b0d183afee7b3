"""Fit a skin head on frozen DINOv2 features, and label every training picture with it.

    python -m scripts.guide.teacher DATA/train WORK

Writes WORK/labels/NAME.png (the probability of skin, 0 to 255) and NAME.npy (a short
description of each patch, which the student also learns). Features are cached in WORK,
so a stopped run resumes.
"""

import argparse
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm
from transformers import AutoModel

from scripts.guide import augment
from scripts.guide.network import DESCRIPTION_SIZE, DEVICE, normalised
from scripts.guide.pictures import DONT_CARE, SKIN, Picture, find_pictures

BACKBONE = "facebook/dinov2-small"
PATCH, CELLS, LAYERS, WIDTH = 14, 4, (8, 12), 384
PATCHES = {"unlabelled": 700, "fairface": 330, "skin": 330, "ccp": 700, "no_skin": 330}
VIEW_SIDE = 16 * PATCH
FIT_STEPS, FIT_BATCH = 2500, 1024


class Features:
    """DINOv2's patch features, (rows, columns, 768), of whole pictures and of relit close-ups."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache
        self.backbone = AutoModel.from_pretrained(BACKBONE, dtype=torch.bfloat16).to(DEVICE).eval()
        cache.mkdir(parents=True, exist_ok=True)

    @torch.no_grad()
    def _of(self, name: str, rgb: np.ndarray, patches: int) -> torch.Tensor:
        path = self.cache / f"{name}.pt"
        if not path.exists():
            scale = (patches / rgb.shape[0] / rgb.shape[1]) ** 0.5
            rows, columns = (round(side * scale) for side in rgb.shape[:2])
            method = cv2.INTER_AREA if scale * PATCH < 1 else cv2.INTER_CUBIC
            pixels = torch.from_numpy(cv2.resize(rgb, (columns * PATCH, rows * PATCH), interpolation=method))
            states = self.backbone(normalised(pixels[None].to(DEVICE)).bfloat16(), output_hidden_states=True)
            layers = [functional.layer_norm(states.hidden_states[layer][0, 1:], (WIDTH,)) for layer in LAYERS]
            torch.save(torch.cat(layers, 1).reshape(rows, columns, -1).cpu(), path.with_suffix(".part"))
            path.with_suffix(".part").rename(path)
        return torch.load(path)

    def whole(self, picture: Picture) -> torch.Tensor:
        return self._of(picture.name, picture.rgb(), PATCHES.get(picture.source, PATCHES[picture.kind]))

    def close_up(self, picture: Picture) -> tuple[torch.Tensor, np.ndarray]:
        rng = np.random.default_rng(zlib.crc32(picture.name.encode()))
        mask = picture.published_mask()
        spots = np.argwhere(mask == SKIN)
        centre = rng.choice(spots)[::-1] if len(spots) else np.array(mask.shape[::-1]) / 2
        scale = augment.log_uniform(rng, 0.6, 2.0) if picture.source == "ccp" else augment.log_uniform(rng, 0.3, 0.8)
        framing = augment.random_framing(rng, centre, scale, VIEW_SIDE)
        rgb, mask = (augment.crop(image, framing, VIEW_SIDE) for image in (picture.rgb(), mask))
        rgb = augment.degrade(rng, augment.relight(rng, rgb, mask))
        return self._of(f"close-{picture.name}", rgb, 256), mask


def cell_targets(mask: np.ndarray, rows: int, columns: int) -> torch.Tensor:
    """The share of skin in each of a patch's cells, (patches, 16); -1 where the mask does not say."""
    size = (columns * CELLS, rows * CELLS)
    share = cv2.resize(mask.astype(np.float32) / SKIN, size, interpolation=cv2.INTER_AREA)
    share[cv2.resize((mask == DONT_CARE).astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.5] = -1
    return torch.from_numpy(share.reshape(rows, CELLS, columns, CELLS).swapaxes(1, 2).reshape(-1, CELLS**2))


def fit_head(features: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor, steps: int) -> nn.Module:
    head = nn.Sequential(
        nn.Dropout(0.1), nn.Linear(2 * WIDTH, 384), nn.GELU(), nn.Linear(384, 256), nn.GELU(), nn.Linear(256, CELLS**2)
    ).to(DEVICE)
    optimiser = torch.optim.AdamW(head.parameters(), 2e-3, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps, pct_start=0.05)
    for batch in tqdm(torch.multinomial(weights, steps * FIT_BATCH, True).view(steps, -1), "head"):
        target = targets[batch].to(DEVICE)
        with torch.autocast(DEVICE.type, torch.bfloat16):
            logits = head(features[batch].to(DEVICE))
        loss = functional.binary_cross_entropy_with_logits(logits.float(), target.clamp(min=0), (target >= 0).float())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return head.eval()


def train_head(store: Features, pictures: list[Picture]) -> nn.Module:
    """Fit twice: the first head finds ccp's unlabelled bystanders, and the second is not taught to miss them."""
    views = [(picture, store.whole(picture), picture.published_mask()) for picture in pictures]
    views += [(picture, *store.close_up(picture)) for picture in pictures if picture.kind == "skin"]
    features, targets, weights, doubtful = [], [], [], []
    for picture, patches, mask in views:
        target = cell_targets(mask, *patches.shape[:2])
        has_skin = (target.amax(1) > 0.1).view(patches.shape[:2]).numpy()
        near_skin = torch.from_numpy(cv2.dilate(has_skin.astype(np.uint8), np.ones((3, 3))).ravel() > 0)
        kept = near_skin | (torch.rand(len(target)) < (0.3 if picture.source == "ccp" else 1))
        features.append(patches.flatten(0, 1)[kept])
        targets.append(target[kept])
        weights.append(torch.where(near_skin, 2.0, 1.0)[kept] * (0.3 if picture.source == "hands" else 1))
        doubtful.append(~near_skin[kept] & (picture.source == "ccp"))
    del views
    features, targets, weights, doubtful = map(torch.cat, (features, targets, weights, doubtful))
    scout = fit_head(features, targets, weights * ~doubtful, FIT_STEPS // 3)
    with torch.no_grad():
        suspicion = torch.cat([scout(part.to(DEVICE).float()).amax(1).cpu() for part in features.split(8192)])
    return fit_head(features, targets, weights * ~(doubtful & (suspicion > -0.5)), FIT_STEPS)


def sharpened(logits: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Move the teacher's edges onto the picture's, by the colours it is sure of nearby. Returns probabilities."""
    logits = cv2.resize(logits, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    skin = logits > 1.5
    if skin.sum() > 30:
        nearby = cv2.dilate(skin.view(np.uint8), np.ones((41, 41), np.uint8)) > 0
        bins = (cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb) // np.uint8([16, 4, 4])).astype(np.int32) @ [4096, 64, 1]
        densities = []
        for sure in (skin, nearby & (logits < -1.5)):
            counts = np.bincount(bins[sure], minlength=16 * 4096).astype(np.float32).reshape(16, 64, 64)
            for axis in range(3):
                counts = 2 * counts + np.roll(counts, 1, axis) + np.roll(counts, -1, axis)
            densities.append(counts.ravel() / max(counts.sum(), 1) + 1e-4)
        logits = logits + 0.6 * np.clip(np.log(densities[0] / densities[1]), -4, 2)[bins] * nearby
    return 1 / (1 + np.exp(-1.3 * np.clip(logits, -20, 20)))


@torch.no_grad()
def label(head: nn.Module, patches: torch.Tensor, picture: Picture) -> np.ndarray:
    if picture.kind != "unlabelled" and picture.source != "ccp":
        return picture.published_mask()
    cells = head(patches.to(DEVICE).float()).permute(2, 0, 1)
    taught = np.round(SKIN * sharpened(functional.pixel_shuffle(cells, CELLS)[0].cpu().numpy(), picture.rgb()))
    if picture.source == "ccp":  # the published mask is the sharper where it has skin
        mask = picture.published_mask()
        taught = np.where(cv2.dilate(mask, np.ones((7, 7), np.uint8)), mask, taught)
    return taught.astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    torch.manual_seed(0)
    pictures = find_pictures(args.train)
    store = Features(args.work / "features")

    def extract(picture: Picture) -> torch.Tensor:
        if picture.kind == "skin":
            store.close_up(picture)
        return store.whole(picture).flatten(0, 1)[::23, WIDTH:].float()

    cores = torch.get_num_threads()
    torch.set_num_threads(1)  # a picture a core is faster than the cores sharing each
    with ThreadPoolExecutor(cores) as pool:
        sample = torch.cat(list(tqdm(pool.map(extract, pictures), "features", len(pictures))))
    mean, (_, spread, axes) = sample.mean(0), torch.pca_lowrank(sample, DESCRIPTION_SIZE)
    head = train_head(store, [picture for picture in pictures if picture.kind != "unlabelled" and not picture.held_out])

    labels = args.work / "labels"
    labels.mkdir(exist_ok=True)
    for picture in tqdm(pictures, "labels"):
        patches = store.whole(picture)
        cv2.imwrite(str(labels / f"{picture.name}.png"), label(head, patches, picture))
        description = (patches[..., WIDTH:].float() - mean) @ (axes / spread.sqrt())
        np.save(labels / f"{picture.name}.npy", functional.normalize(description, dim=2).half().numpy())


if __name__ == "__main__":
    main()
