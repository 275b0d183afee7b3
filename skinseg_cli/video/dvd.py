"""DVDs as people rip them: a VIDEO_TS folder or an ISO."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skinseg_cli.errors import SkinsegError

_MAX_TITLES = 99


class Title(NamedTuple):
    number: int
    seconds: float


def is_disc(path: Path) -> bool:
    """An ISO, a VIDEO_TS folder under any name, or the folder that holds one."""
    if not path.is_dir():
        return path.suffix.lower() == ".iso"
    return path.name.upper() == "VIDEO_TS" or any(
        (path / name).exists() for name in ("VIDEO_TS", "video_ts", "VIDEO_TS.IFO", "video_ts.ifo")
    )


def list_titles(path: Path) -> list[Title]:
    titles = []
    for number in range(1, _MAX_TITLES + 1):
        log = subprocess.run(_command(path, number), capture_output=True, text=True, errors="replace").stderr
        if not (length := re.search(r"^  Duration: (\d+):(\d+):([\d.]+)", log, re.MULTILINE)):
            break
        titles.append(Title(number, int(length[1]) * 3600 + int(length[2]) * 60 + float(length[3])))
    if not titles:
        raise SkinsegError(f"{path}: not a DVD-Video disc")
    return titles


def _command(path: Path, title: int) -> list[str]:
    from imageio_ffmpeg import get_ffmpeg_exe

    return [
        get_ffmpeg_exe(),
        "-nostdin",
        "-hide_banner",
        "-f",
        "dvdvideo",
        "-title",
        str(title),
        "-i",
        str(path.absolute()),
    ]
