"""Copy the manifest's pictures and masks into the work folder, in one form.

python -m scripts.guide.gather WORK DATA/train CLONES

CLONES holds each repository of the manifest as OWNER/NAME, at its commit.
"""

import re
import zlib
from collections import Counter
from pathlib import Path

import cv2
import msgspec
import numpy as np

from scripts.guide.sources import DONT_CARE, SKIN, Entry, Picture, Source, command_line, read_image, replacing

HELD_OUT_ONE_IN = 16
MAX_SIDE = 840
JPEG = [cv2.IMWRITE_JPEG_QUALITY, 97, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


def listed(path: Path) -> set[str]:
    return {line for line in path.read_text().splitlines() if not line.startswith("#")} if path.exists() else set()


def chosen(source: Source, root: Path, lists: Path) -> list[tuple[Path, str, bool]]:
    """Each picture's path, name and whether it is held out. A larger `count` only adds to the list."""
    only = listed(lists / source.only) if source.only else None
    found, seen = [], Counter[str]()
    for path in sorted(root.glob(source.pictures), key=lambda path: _hash(path.relative_to(root).as_posix())):
        if (only is not None and path.name not in only) or (source.skip and re.search(source.skip, path.stem)):
            continue
        relative = path.relative_to(root).as_posix()
        match = source.group and (re.search(source.group, path.name) or re.search(source.group, relative))
        group = match[0] if match else relative
        seen[group] += 1
        held_out = _hash(source.name + group) % HELD_OUT_ONE_IN == 0
        found.append((seen[group], path, f"{source.name}-{_hash(relative):08x}", held_out))
    if not found:
        raise SystemExit(f"{root}: nothing matches {source.pictures}, for the source {source.name}")
    return [row[1:] for row in sorted(found, key=lambda row: row[0])[: source.count]]


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


def reframed(image: np.ndarray, source: Source, interpolation: int) -> np.ndarray:
    if source.part:
        x, y, width, height = source.part
        image = image[y : y + height, x : x + width]
    scale = min(MAX_SIDE / max(image.shape), 1)
    if scale < 1 and interpolation != cv2.INTER_NEAREST_EXACT:
        interpolation = cv2.INTER_AREA
    return cv2.resize(image, None, fx=scale * source.stretch, fy=scale, interpolation=interpolation)


def copy(path: Path, picture: Picture) -> None:
    source = picture.entry.source
    if picture.has_mask:
        stored = read_image(path.parent / source.masks.format(stem=path.stem), cv2.IMREAD_GRAYSCALE)
        mask = np.array([0, DONT_CARE, DONT_CARE, SKIN], np.uint8)[stored >> 6]
        band = np.ones((2 * source.mask_error + 1,) * 2, np.uint8)
        mask[cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, band) > 0] = DONT_CARE
        with replacing(picture.file("masks", ".png")) as draft:
            cv2.imwrite(str(draft), reframed(mask, source, cv2.INTER_NEAREST_EXACT))
    with replacing(picture.file("pictures", ".jpg")) as draft:
        cv2.imwrite(str(draft), reframed(read_image(path, cv2.IMREAD_COLOR_BGR), source, cv2.INTER_CUBIC), JPEG)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--manifest", type=Path, default=Path(__file__).with_name("sources.toml"))
    args = parser.parse_args()
    lists = args.manifest.with_name("lists")
    no_skin = listed(lists / "no_skin.txt")
    entries = []
    for source in msgspec.toml.decode(args.manifest.read_bytes(), type=dict[str, list[Source]])["source"]:
        root = args.clones / source.repository if source.repository else args.train
        for rank, (path, name, held_out) in enumerate(chosen(source, root, lists)):
            taught = rank < source.taught or name in no_skin
            entries.append(Entry(name, source, held_out, taught, source.truth == "no_skin" or name in no_skin))
            if not (picture := Picture(args.work, entries[-1])).file("pictures", ".jpg").exists():
                copy(path, picture)
    entries.sort(key=lambda entry: (not entry.taught, _hash(entry.name)))
    with replacing(args.work / "pictures.json") as draft:
        draft.write_bytes(msgspec.json.encode(entries))
    for name, count in sorted(Counter(entry.source.name for entry in entries).items()):
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
