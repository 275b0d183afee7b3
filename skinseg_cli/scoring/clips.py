"""Finding the clips, and matching each with its labels and with another tool's masks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skinseg_cli.batch.discovery import Discovery
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.media.label_colours import NO_LEGEND, Legend
from skinseg_cli.media.labels import CVAT_CLASSES, labelled_stills, numbered_labels
from skinseg_cli.media.read.maker_tag import OUTPUT_SUFFIXES
from skinseg_cli.media.source import is_picture


@dataclass(frozen=True)
class Clip:
    """A video or a still, with its label files by frame number, and the place of another tool's masks, if any."""

    name: str
    path: Path
    labels: Mapping[int, Path] = field(default_factory=dict)
    masks: Path | None = None
    legend: Legend = NO_LEGEND  # of the labels
    mask_legend: Legend = NO_LEGEND

    @property
    def files(self) -> list[Path]:
        return [self.path, *self.labels.values(), *([self.masks] if self.masks else [])]


def find_clips(paths: Sequence[Path], labels: Path | None = None, masks: Path | None = None) -> list[Clip]:
    """The clips in `paths`, by name: videos, stills, and folders of either.

    A folder may hold its own labels, as `clips/` and `labels/` or as `images/` and `masks/`.
    """
    clips = _by_name(clip for path in paths for clip in _clips_in(path, own_labels=labels is None))
    clips = _with_labels(clips, labels, paths) if labels else clips
    return _with_masks(clips, masks) if masks else clips


def find_mask_clips(paths: Sequence[Path], labels: Path | None = None) -> list[Clip]:
    """Files of masks, to be scored without the clips that they were made from."""
    named = (pair for path in paths for pair in _mask_files(path))
    clips = _by_name(Clip(name, file, masks=file) for name, file in named)
    return _with_labels(clips, labels, paths) if labels else clips


def _clips_in(path: Path, *, own_labels: bool) -> list[Clip]:
    if (path / "images").is_dir():
        if own_labels and (path / "masks").is_dir():
            return [Clip(image.stem, image, {0: mask}) for image, mask in labelled_stills(path)]
        path /= "images"
    elif (path / "clips").is_dir() and (path / "labels").is_dir():
        return find_clips([path / "clips"], path / "labels" if own_labels else None)
    return [Clip(name, file) for name, file in _videos_or_stills(path, _search(path))]


def _with_labels(clips: Sequence[Clip], folder: Path, paths: Sequence[Path]) -> list[Clip]:
    """Labels for other clips are expected only where the clips were named one by one."""
    if folder.is_file():
        raise UsageError(f"{folder}: --labels takes a folder that holds NAME/FRAME.png")
    whole_set = not set(paths) <= {clip.path for clip in clips}
    stills = {clip.name for clip in clips if is_picture(clip.path) and clip.path.is_file()}
    pictures = _search(folder).pictures
    found: dict[str, dict[int, Path]] = {}
    for clip in clips:
        has_folder = (folder / clip.name).is_dir()
        found[clip.name] = numbered_labels(folder / clip.name) if has_folder else {}
    numbered = {file for labels in found.values() for file in labels.values()}
    exports = {file.parents[1] for file in numbered if file.parent.name == CVAT_CLASSES}  # with their other pictures
    for file in pictures:
        if (name := _name(file, folder)) in stills:
            if found[name].setdefault(0, file) is not file:
                raise SkinsegError(f"{file}: labels the same frame as {found[name][0].name}")
        elif whole_set and file not in numbered and file.parent.parent not in exports:
            raise SkinsegError(f"{file}: no clip has this label; the labels of NAME.mp4 are {folder}/NAME/FRAME.png")
    for clip in clips:
        if not found[clip.name] and not (whole_set and any(found.values())):
            expected = f"{clip.name}.png" if clip.name in stills else f"{clip.name}/FRAME.png"
            raise SkinsegError(f"{clip.path}: has no labels; expected {folder / expected}")
    return [replace(clip, labels=found[clip.name]) for clip in clips]


def _with_masks(clips: Sequence[Clip], masks: Path) -> list[Clip]:
    if not masks.is_dir():
        if len(clips) > 1:
            raise UsageError(f"{masks}: not a folder, with a file of masks for each of the {len(clips)} clips")
        return [replace(clips[0], masks=masks)]
    files: dict[str, list[Path]] = {}
    for name, file in _mask_files(masks):
        files.setdefault(name, []).append(file)
    matched = []
    for clip in clips:
        fitting = files.get(clip.name) or [folder for folder in [masks / clip.name] if folder.is_dir()]
        if not fitting and len(clips) == 1 and not is_picture(clip.path) and any(map(is_picture, masks.iterdir())):
            fitting = [masks]
        if len(fitting) != 1:
            seen = " and ".join(file.name for file in fitting) or "none"
            raise SkinsegError(f"{clip.path}: expected one file of masks, {masks / clip.name}.*, and found {seen}")
        matched.append(replace(clip, masks=fitting[0]))
    return matched


def _mask_files(path: Path) -> list[tuple[str, Path]]:
    """The search passes over skinseg's own outputs, which here are as welcome as any other tool's."""
    search = _search(path)
    seen = {file for file, _ in search.found}
    for file in path.rglob("*"):
        name = file.relative_to(path).with_name(file.stem)
        is_movie = file.suffix.lower() in OUTPUT_SUFFIXES and not is_picture(file)
        if is_movie and file not in seen and not any(part.startswith(".") for part in name.parts):
            search.found.append((file, name))
    return _videos_or_stills(path, search) if search.found or search.pictures else []


def _search(path: Path) -> Discovery:
    search = Discovery()
    search.add(path)
    if search.failures:
        raise search.failures[0][1]
    return search


def _videos_or_stills(path: Path, search: Discovery) -> list[tuple[str, Path]]:
    videos = [(name.as_posix() if name.name.strip(".") else file.name, file) for file, name in search.found]
    if not videos and not search.pictures:
        raise SkinsegError(f"{path}: holds no videos or pictures")
    return videos or [(_name(file, path), file) for file in search.pictures]


def _by_name(clips: Iterable[Clip]) -> list[Clip]:
    found: dict[str, Clip] = {}
    for clip in clips:
        if found.setdefault(clip.name, clip) is not clip:
            raise UsageError(f"{clip.path}: has the same name as {found[clip.name].path}, so their labels would clash")
    return [found[name] for name in sorted(found)]


def _name(file: Path, folder: Path) -> str:
    return file.relative_to(folder).with_suffix("").as_posix()
