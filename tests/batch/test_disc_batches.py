import os
import shutil
import subprocess

import pytest
from conftest import ffmpeg

from skinseg_cli.batch.resume import complete
from tests.batch.engine_support import listing, outcomes, plan


@pytest.mark.skipif(not shutil.which("dvdauthor"), reason="needs dvdauthor")
def test_a_batch_does_every_title_and_a_single_output_the_longest(tmp_path):
    shelf, out = tmp_path / "shelf", tmp_path / "out"
    shelf.mkdir()
    author = {"check": True, "capture_output": True, "env": os.environ | {"VIDEO_FORMAT": "PAL"}}
    for seconds in (1, 2):
        ffmpeg("-f", "lavfi", "-i", f"testsrc=d={seconds}", "-target", "pal-dvd", "-s", "352x288", tmp_path / "t.mpg")
        subprocess.run(["dvdauthor", "-o", shelf / "Film", "-t", tmp_path / "t.mpg"], **author)
    subprocess.run(["dvdauthor", "-o", shelf / "Film", "-T"], **author)
    shutil.copy(tmp_path / "t.mpg", shelf / "Film" / "trailer.mpg")

    assert outcomes(shelf, masks=out) == ["written"] * 3
    assert listing(out) == ["Film.title01.mp4", "Film.title02.mp4", "Film/trailer.mp4"]
    assert outcomes(shelf / "Film" / "VIDEO_TS", masks=out, all_titles=True) == ["skipped"] * 2
    (job,) = plan(shelf / "Film", masks=tmp_path / "film.mp4").jobs
    report = complete(job)
    assert report.totals.frames == 50
    assert "left out 1 " in report.notes[0]
