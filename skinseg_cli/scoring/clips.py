"""Finding the clips, and matching each with its labels and with another tool's masks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.files import blaming
from skinseg_cli.video.images import labelled_stills, list_pictures
from skinseg_cli.video.source import is_picture

VIDEO_SUFFIXES = {".mp4", ".mkv", ".mov", ".avi", ".webm", ".264"}


@dataclass(frozen=True)
class Clip:
    """A video or a still, with its label files by frame number, and the file of another tool's masks, if any."""

    name: str
    path: Path
    labels: Mapping[int, Path] = field(default_factory=dict)
    masks: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [self.path, *self.labels.values(), *([self.masks] if self.masks else [])]


def find_clips(paths: Sequence[Path], labels: Path | None = None, masks: Path | None = None) -> list[Clip]:
    """The clips in `paths`, by name: videos, stills, and folders of either.

    A folder may hold its own labels, as `clips/` and `labels/` or as `images/` and `masks/`.
    """
    clips = _by_name(clip for path in paths for clip in _clips_in(path, own_labels=labels is None))
    if labels:
        clips = _with_labels(clips, labels, whole_set=any(path.is_dir() for path in paths))
    if masks:
        clips = _with_masks(clips, masks)
    return clips


def _clips_in(path: Path, *, own_labels: bool) -> list[Clip]:
    with blaming(path):
        path.stat()
    if not path.is_dir():
        return [Clip(_name(path, path.parent), path)]
    if (path / "images").is_dir():
        if own_labels and (path / "masks").is_dir():
            return [Clip(_name(image, image.parent), image, {0: mask}) for image, mask in labelled_stills(path)]
        return _clips_in(path / "images", own_labels=False)
    if (path / "clips").is_dir() and (path / "labels").is_dir():
        return find_clips([path / "clips"], path / "labels" if own_labels else None)
    files = [file for file in _files_under(path) if file.suffix.lower() in VIDEO_SUFFIXES] or list_pictures(path)
    if not files:
        raise SkinsegError(f"{path}: holds no videos or pictures")
    return [Clip(_name(file, path), file) for file in files]


def _with_labels(clips: Sequence[Clip], folder: Path, *, whole_set: bool) -> list[Clip]:
    """Labels for other clips are expected only where the clips were named one by one."""
    found: dict[str, dict[int, Path]] = {clip.name: {} for clip in clips}
    stills = {clip.name for clip in clips if is_picture(clip.path)}
    for file in filter(is_picture, _files_under(folder)):
        name = file.parent.relative_to(folder).as_posix()
        if _name(file, folder) in stills:
            name, number = _name(file, folder), 0
        elif name in found:
            if not (file.stem.isascii() and file.stem.isdigit()):
                raise SkinsegError(f"{file}: a label is named by its frame's number alone, as in 000042.png")
            number = int(file.stem)
        elif whole_set:
            raise SkinsegError(f"{file}: no clip has this label; the labels of NAME.mp4 are {folder}/NAME/FRAME.png")
        else:
            continue
        if found[name].setdefault(number, file) is not file:
            raise SkinsegError(f"{file}: labels the same frame as {found[name][number].name}")
    for clip in clips:
        if not found[clip.name] and not (whole_set and any(found.values())):
            expected = f"{clip.name}.png" if clip.name in stills else f"{clip.name}/FRAME.png"
            raise SkinsegError(f"{clip.path}: has no labels; expected {folder / expected}")
    return [replace(clip, labels=found[clip.name]) for clip in clips]


def _with_masks(clips: Sequence[Clip], masks: Path) -> list[Clip]:
    if masks.is_file():
        if len(clips) > 1:
            raise UsageError(f"{masks}: one file of masks for {len(clips)} clips; give a folder with one for each")
        return [replace(clips[0], masks=masks)]
    files: dict[str, list[Path]] = {}
    for file in _files_under(masks):
        if is_picture(file) or file.suffix.lower() in VIDEO_SUFFIXES:
            files.setdefault(_name(file, masks), []).append(file)
    matched = []
    for clip in clips:
        fitting = [file for file in files.get(clip.name, ()) if is_picture(clip.path) or not is_picture(file)]
        if len(fitting) != 1:
            seen = " and ".join(file.name for file in fitting) or "none"
            raise SkinsegError(f"{clip.path}: expected one file of masks, {masks / clip.name}.*, and found {seen}")
        matched.append(replace(clip, masks=fitting[0]))
    return matched


def _by_name(clips: Iterable[Clip]) -> list[Clip]:
    found: dict[str, Clip] = {}
    for clip in clips:
        if found.setdefault(clip.name, clip) is not clip:
            raise UsageError(f"{clip.path}: has the same name as {found[clip.name].path}, so their labels would clash")
    return [found[name] for name in sorted(found)]


def _name(file: Path, folder: Path) -> str:
    """Its place under the folder, without the suffix, unless that would leave only dots."""
    return file.relative_to(folder).with_name(file.stem if file.stem.strip(".") else file.name).as_posix()


def _files_under(folder: Path) -> list[Path]:
    """Without hidden files and folders. A folder that cannot be listed is an error, or its labels would be skipped."""
    files: list[Path] = []
    with blaming(folder):
        for path in sorted(folder.iterdir()):
            if not path.name.startswith("."):
                files += _files_under(path) if path.is_dir() else [path]
    return files
