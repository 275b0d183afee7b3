"""The report: which files a run writes, and the page in a browser."""

import base64
import io
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import DEMO, SKIN, skinseg, write_clip
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from skinseg_cli.batch.report import gather_report
from skinseg_cli.errors import SkinsegError
from skinseg_cli.outputs.report_page import (
    Card,
    Contents,
    Failure,
    VideoReport,
    read_thumbnails,
    read_video,
    write_page,
)
from tests.batch.engine_support import STATIC, listing, plan, stamps
from tests.outputs.films import three_shots

MARKUP = "<img src=x onerror=alert(1)><!--<script> $script &amp; '\" 肌"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Opens a page from disk. It may ask for no other file, and log no error."""
    page, complaints = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert not complaints


def picture(thumbnail):
    return np.array(Image.open(io.BytesIO(base64.b64decode(thumbnail))), int)


def square(width):
    """A thumbnail that is known by its width."""
    encoded = io.BytesIO()
    Image.new("RGB", (width, 8)).save(encoded, "webp")
    return base64.b64encode(encoded.getvalue()).decode()


def card(second, confidence, faces=0, face_height=0.0, hands=0, lowest=None):
    place = 25 * second, 25, second, second + 0.96, 25 * second
    return Card(
        *place, 0.1 * (faces + hands), faces, hands, face_height, confidence, lowest or confidence, second + 0.4
    )


def shown(page):
    """The width of each thumbnail, in the page's order."""
    return page.evaluate(
        "Promise.all([...document.images].map(image => image.decode().then(() => image.naturalWidth)))"
    )


def test_one_videos_page_has_each_shot_with_its_mask_drawn_on(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", three_shots(), "-vf", "setsar=4/3", "-qp", "4")
    skinseg("segment", clip, *STATIC, "--report", tmp_path / "r.html")
    assert listing(tmp_path) == ["in.mp4", "r.html"]
    video = read_video(tmp_path / "r.html")
    assert [(shot.first_frame, shot.first_time_s) for shot in video.shots] == [(0, 0), (12, 0.48), (24, 0.96)]
    assert [*video.skin[12], *video.skin[-1]] == pytest.approx([0.48, 0, 1.4, 0.25], abs=0.01)
    assert all(shot.first_time_s <= shot.lowest_time_s <= shot.last_time_s for shot in video.shots)
    _, empty, close = map(picture, read_thumbnails(tmp_path / "r.html"))
    assert close.shape == (108, 192, 3)
    assert close[60, 130] == pytest.approx((5 * np.array(SKIN) + 3 * np.array([0, 255, 64])) / 8, abs=12)
    assert (empty[..., 2] > empty[..., 1]).mean() > 0.95


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
def test_a_resumed_batch_reports_the_whole_shelf_and_names_stay_text(tmp_path, visit):
    shelf, page = tmp_path / "in", tmp_path / "shelf.html"
    first = write_clip(shelf / f"{MARKUP}<" / "script>.mp4", three_shots())
    skinseg("segment", "in", *STATIC, "--report", page.name, cwd=tmp_path)
    finished = stamps(tmp_path / "shelf_files")
    shutil.copy(first, shelf / os.fsdecode(b"caf\xe9.mp4"))
    (shelf / f"{MARKUP}.avi").write_text("not a video")
    done = skinseg("segment", "in", *STATIC, "--report", page.name, "--json", "-j", 1, status=1, cwd=tmp_path)

    assert sorted(video["status"] for video in json.loads(done.stdout)["videos"]) == ["failed", "skipped", "written"]
    assert finished.items() < stamps(tmp_path / "shelf_files").items()
    shutil.rmtree(tmp_path / "shelf_files")
    opened = visit(page)
    assert f"in/{MARKUP}</script>.mp4" in opened.locator(".video .name").all_text_contents()
    expect(opened.locator("#failures .name")).to_have_text(f"in/{MARKUP}.avi")
    expect(opened.locator("#failures .cause")).to_contain_text("not a video")
    assert shown(opened) == [166] * 6
    expect(opened.get_by_label("Close-ups")).to_be_disabled()


def test_a_batchs_page_replaces_only_its_own_kind(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.mp4").touch()
    page = tmp_path / "report.html"
    for given in (page, tmp_path):
        write_page(page, Contents([]), [], of_batch=True)
        assert plan(tmp_path / "in", report=given).report == page
        write_page(page, Contents([]), [])
        with pytest.raises(SkinsegError, match="already exists"):
            plan(tmp_path / "in", report=given)
        assert plan(tmp_path / "in", report=given, force=True).report == page
    with pytest.raises(SkinsegError, match=r"must end in \.html"):
        plan(tmp_path / "in", report=tmp_path / "report.pdf")


def test_a_reports_file_name_does_not_unmake_a_batch(tmp_path):
    assert plan(DEMO, masks=tmp_path, report=tmp_path / "shelf.html").is_batch
    assert not plan(DEMO, report=tmp_path / "shelf.html").is_batch


def test_doubtful_shots_come_first_and_the_controls_sort_and_filter(tmp_path, visit):
    videos = [
        VideoReport(
            "a.mp4", [(0, 0.1)], [card(0, 0.9, faces=1, face_height=0.6), card(1, 0.2), card(3723, 0.7, hands=2)]
        ),
        VideoReport("b.mp4", [], [card(0, 0.4, faces=3, face_height=0.1)]),
    ]
    write_page(tmp_path / "r.html", Contents(videos, [Failure("c", "broken")]), [map(square, (1, 2, 3)), [square(4)]])
    page = visit(tmp_path / "r.html")
    expect(page.locator("#totals")).to_contain_text("2 videos · 4 shots · 2 doubtful")
    assert shown(page) == [2, 4, 3, 1]
    assert page.locator(".shot .time").nth(2).text_content() == "1:02:03.0"
    for order, expected in (("Most faces", [4, 1, 2, 3]), ("Largest face", [1, 4, 2, 3]), ("In order", [1, 2, 3, 4])):
        page.get_by_label("Sort").select_option(label=order)
        assert shown(page) == expected
    for people, expected in (("With faces", [1, 4]), ("Hands, and no face", [3]), ("All shots", [1, 2, 3, 4])):
        page.get_by_label("Show").select_option(label=people)
        assert shown(page) == expected
    page.get_by_label("Close-ups").check()
    assert shown(page) == [1]
    page.get_by_label("Close-ups").uncheck()
    page.get_by_role("slider").fill("0.5")
    assert shown(page) == [2, 4]
    page.get_by_role("button", name="b.mp4").click()
    assert shown(page) == [4]


def test_a_trusted_shot_gives_the_time_of_a_doubtful_frame_and_its_discs_name(tmp_path, visit):
    videos = [
        VideoReport("shelf/A/VIDEO_TS (title 1)", [], [card(0, 0.3, lowest=0.1), card(61, 0.9, lowest=0.2)]),
        VideoReport("shelf/B.iso (title 2)", [], [card(0, 0.95, lowest=0.6)]),
    ]
    write_page(tmp_path / "r.html", Contents(videos), [[square(1)] * 2, [square(1)]])
    page = visit(tmp_path / "r.html")
    expect(page.locator(".shot .lowest")).to_have_text(["", "0.20 at 0:01:01.4", ""])
    expect(page.locator(".shot .name")).to_have_text(["A (title 1)", "A (title 1)", "B.iso (title 2)"])


def test_a_failure_is_named_once_though_a_cluster_gave_its_whole_path(tmp_path, visit):
    video = Path("in/a.mp4")
    gather_report(tmp_path / "r.html", [], [(video, SkinsegError(f"{video.absolute()}: broken"))], force=False)
    expect(visit(tmp_path / "r.html").locator("#failures li")).to_have_text(f"{video}broken")


def test_a_shelf_of_75000_shots_draws_only_what_comes_into_view(tmp_path, visit):
    cards = [card(second, 1 - second / 1500) for second in range(1500)]
    videos = [VideoReport(f"{number}.mp4", [(0, 0)], cards) for number in range(50)]
    write_page(tmp_path / "r.html", Contents(videos), [[square(1 + number)] * 1500 for number in range(50)])
    page = visit(tmp_path / "r.html")
    drawn = shown(page)
    assert drawn[:50] == list(range(1, 51))
    assert len(drawn) < 500
    page.locator("#more").scroll_into_view_if_needed()
    expect(page.locator(".shot").nth(len(drawn))).to_be_attached()
