"""The benchmark's inputs, made once from the test clips: scaled, looped at 29.97 frames a second, with noise."""

import itertools
import subprocess
from collections.abc import Iterator
from pathlib import Path

import av
import imageio_ffmpeg

FFMPEG = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y"]
RATE = 30000 / 1001
MPEG2 = ["-c:v", "mpeg2video", "-b:v", "6M", "-bf", "2", "-g", "15", "-aspect", "4:3"]
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-b:v"]
SIZES = {
    "240p": (320, 240, ".mp4", [*H264, "600k"]),
    "DVD": (720, 480, ".mpg", MPEG2),
    "1080p": (1920, 1080, ".mp4", [*H264, "8M"]),
    "4K": (3840, 2160, ".mp4", [*H264, "30M"]),
}
# The clips under the test folder, and the filter that follows scaling.
CONTENTS = {
    "real": ("real/clips/*", "noise=alls=3:allf=t"),
    "fast cuts": ("unlabelled_clips/xiph_montage.*", "noise=alls=3:allf=t"),
    "crowd": ("unlabelled_clips/crowd_cold_cast.*", "noise=alls=3:allf=t"),
    "heavy grain": ("unlabelled_clips/two_men_lab.*", "noise=alls=24:allf=t"),
    "all skin": ("real/clips/news_red_studio.*", "crop=iw/9:ih/6:iw*0.46:ih*0.25,scale={size},noise=alls=3:allf=t"),
    "no skin": ("no_skin_clips/*", "noise=alls=3:allf=t"),
}


class Footage:
    def __init__(self, test: Path, folder: Path) -> None:
        self._test, self._folder = test, folder
        folder.mkdir(parents=True, exist_ok=True)

    def clip(self, size: str, seconds: float, content: str = "real") -> Path:
        """Each of the content's clips in turn, for an equal share of the time."""
        width, height, suffix, codec = SIZES[size]
        frames = max(round(seconds * RATE), 1)
        path = self._folder / f"{content}-{size}-{frames}{suffix}".replace(" ", "-")
        if path.exists():
            return path
        pattern, filters = CONTENTS[content]
        sources = sorted(self._test.glob(pattern))[: max(frames // 60, 1)]
        raw = ["-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", f"{width}x{height}", "-r", "30000/1001", "-i", "-"]
        partial = path.with_stem("partial")
        command = [*FFMPEG, "-v", "fatal", *raw, "-vf", filters.format(size=f"{width}:{height}"), *codec, partial]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin
            for number, source in enumerate(sources):
                for frame in itertools.islice(_looped(source), len(range(number, frames, len(sources)))):
                    encoder.stdin.write(frame.reformat(width, height, "yuv420p").to_ndarray().tobytes())
        if encoder.returncode:
            raise SystemExit(f"ffmpeg could not make {path}")
        return partial.rename(path)

    def repeated(self, clip: Path, times: int) -> Path:
        """A program stream joined to itself, as a DVD's VOB files are."""
        path = clip.with_stem(f"{clip.stem}-x{times}")
        if not path.exists():
            with path.open("wb") as joined:
                joined.writelines([clip.read_bytes()] * times)
        return path

    def pieces(self, clip: Path, seconds: int) -> Path:
        """A folder of the clip cut into short ones."""
        folder = clip.with_name(f"{clip.stem}-pieces")
        if not folder.exists():
            folder.mkdir()
            cutting = ["-c", "copy", "-f", "segment", "-segment_time", str(seconds), "-reset_timestamps", "1"]
            subprocess.run([*FFMPEG, "-i", clip, *cutting, folder / f"%03d{clip.suffix}"], check=True)
        return folder


def _looped(source: Path) -> Iterator[av.VideoFrame]:
    while True:
        with av.open(source) as container:
            yield from container.decode(video=0)
