"""Regions and --only, through the real command and Python, under a guide that knows kinds by their colours."""

import csv
import pickle

import cv2
import numpy as np
import pytest

import skinseg_cli
from skinseg_cli.outputs.overlay import REGION_COLOURS
from tests.conftest import BACKDROP, read_clip, skinseg, write_clip
from tests.guide.toy_network import KIND_COLOURS, save_toy_network

WIDTH, HEIGHT, FRAMES, CUT = 192, 128, 16, 12
HEADINGS = "frame,time_s,region,kind,area,x,y,bbox_x,bbox_y,bbox_w,bbox_h,mean_r,mean_g,mean_b"


def picture(frame):
    """A face on a neck, a hand that comes to touch it, and another face; after the cut, upside down."""
    rgb = np.full((HEIGHT, WIDTH, 3), BACKDROP, np.uint8)
    rgb[70:110, 28:52] = KIND_COLOURS["body"]
    cv2.circle(rgb, (40, 50), 26, KIND_COLOURS["face"], -1)
    cv2.circle(rgb, (155, 60), 22, KIND_COLOURS["face"], -1)
    cv2.circle(rgb, (100 - 2 * frame, 50), 14, KIND_COLOURS["hand"], -1)
    return rgb if frame < CUT else np.ascontiguousarray(rgb[::-1, ::-1])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("regions")
    write_clip(folder / "clip.nut", np.array([*map(picture, range(FRAMES))]), "-c:v", "rawvideo", "-pix_fmt", "rgb24")
    save_toy_network(folder / "toy.onnx", parts=True)
    (folder / "toy.yaml").write_text("network: toy.onnx\n")
    return folder


def run(folder, *options, **keywords):
    return skinseg("segment", folder / "clip.nut", "-c", folder / "toy.yaml", *options, **keywords)


def results(folder, **options):
    return list(skinseg_cli.segment(folder / "clip.nut", folder / "toy.yaml", light=False, **options))


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def shared_out(result):
    return np.array_equal(sum((region.mask for region in result.regions), np.zeros(result.mask.shape)), result.mask)


@pytest.fixture(scope="module")
def table(folder):
    run(folder, "--regions", folder / "regions.csv", "--overlay", folder / "overlay.mkv")
    return rows(folder / "regions.csv")


def test_each_region_has_a_row_on_each_frame_and_a_new_number_after_the_cut(table):
    assert ",".join(table[0]) == HEADINGS
    for frame in range(FRAMES):
        found = [(int(row["region"]), row["kind"]) for row in table if row["frame"] == str(frame)]
        assert found == list(enumerate(["face", "face", "hand", "body"], 1 if frame < CUT else 5))
    hand = next(row for row in table if (row["frame"], row["kind"]) == ("11", "hand"))
    assert float(hand["time_s"]) == 0.44
    assert [float(hand["x"]), float(hand["y"])] == pytest.approx([78, 50], abs=0.7)
    assert [float(hand[f"mean_{channel}"]) for channel in "rgb"] == pytest.approx(KIND_COLOURS["hand"], abs=6)


def test_python_gives_the_same_rows_in_any_order_even_after_the_masks_are_changed(folder, table):
    found = results(folder)
    assert all(map(shared_out, found))
    for result in found[::-1]:
        result.mask[:] = 0
        own = [list(row.values())[2:] for row in table if row["frame"] == str(result.frame)]
        for region, (number, kind, *figures) in zip(pickle.loads(pickle.dumps(result)).regions, own, strict=True):
            assert (region.region, region.kind) == (int(number), kind)
            expected = pytest.approx(list(map(float, figures)), abs=0.0051)
            assert [region.area, region.x, region.y, *region.bbox, *region.mean_rgb] == expected


def test_a_segmenter_follows_frames_whose_regions_were_never_read(folder):
    segmenter = skinseg_cli.Segmenter(folder / "toy.yaml", light=False)
    last = [segmenter.segment(picture(frame)) for frame in range(FRAMES)][-1]
    assert [region.region for region in last.regions] == [5, 6, 7, 8]
    assert shared_out(last)


def test_the_overlay_draws_each_region_in_its_own_colour(folder, table):
    drawn = read_clip(folder / "overlay.mkv", WIDTH, HEIGHT, "rgb24")[0]
    for row, colour in zip(table[:4], REGION_COLOURS, strict=False):
        expected = (5 * np.array(KIND_COLOURS[row["kind"]]) + 3 * np.array(colour)) / 8
        x, y = round(float(row["x"])), round(float(row["y"]))
        assert drawn[y + 9, x] == pytest.approx(expected, abs=16)
        assert drawn[y - 24 : y + 6, x - 5 : x + 6].max(2).min() < 140  # the number's dark strokes


@pytest.mark.parametrize(
    ("only", "numbers"), [("face", {1, 2, 5, 6}), (" Hand, BODY", {3, 4, 7, 8}), (2, {2}), ([1, "hand"], {1, 3, 7})]
)
def test_only_keeps_exactly_the_regions_that_it_names(folder, only, numbers):
    for whole, part in zip(results(folder, soft=True), results(folder, soft=True, only=only), strict=True):
        kept = [region for region in whole.regions if region.region in numbers]
        assert part.regions == kept
        assert shared_out(part)
        assert part.metrics.skin_fraction == sum(region.area for region in kept) / part.mask.size
        assert np.array_equal(part.matte[whole.mask > 0], (whole.matte & part.mask)[whole.mask > 0])
        assert not part.matte[cv2.dilate(part.mask, np.ones((21, 21))) == 0].any()


def test_only_keeps_a_mattes_soft_edge(folder):
    whole, part = results(folder, soft=True)[0], results(folder, soft=True, only=2)[0]
    assert (part.matte > part.mask).any()
    assert np.array_equal(part.matte[:, 125:], whole.matte[:, 125:])


def test_growing_comes_after_the_choice_and_changes_no_number(folder):
    plain, grown = results(folder, only=1)[11], results(folder, only=1, grow=9)[11]
    assert [region.region for region in grown.regions] == [1]
    assert shared_out(grown)
    assert grown.regions[0].bbox[2] == plain.regions[0].bbox[2] + 18


def test_regions_are_those_inside_the_roi(folder):
    first = results(folder, roi=(120, 0, 40, HEIGHT))[0]
    ((number, kind, box),) = [(region.region, region.kind, region.bbox) for region in first.regions]
    assert (number, kind, box[0] + box[2]) == (1, "face", 160)


def test_a_number_that_never_occurs_is_an_error_and_nothing_is_written(folder, tmp_path):
    done = run(folder, "--only", "2,40", "-o", tmp_path / "masks.mp4", status=2)
    assert "clip.nut: has no region 40; the highest number is 8" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("only", ["", "faces", "0", "-1", "1.5", pytest.param("9" * 5000, id="huge"), []])
def test_a_choice_that_names_nothing_is_refused(folder, only):
    with pytest.raises(skinseg_cli.UsageError, match="is not a list of face, hand, body"):
        skinseg_cli.Segmenter(folder / "toy.yaml", only=only)


@pytest.mark.parametrize(("method", "option"), [("paper", "--regions"), ("static", "--only")])
def test_methods_without_kinds_say_so_before_reading_anything(tmp_path, method, option):
    done = skinseg("segment", "absent.mp4", "-o", "m.mp4", "--method", method, option, "face", cwd=tmp_path, status=2)
    assert f"{option}: the {method} method has no kinds" in done.stderr


def test_python_says_why_there_are_no_regions(folder, tmp_path):
    network = save_toy_network(tmp_path / "plain.onnx")
    with pytest.raises(skinseg_cli.UsageError, match=r"plain\.onnx has no output named parts"):
        results(folder, network=network, only="face")
    for options in ({"network": network}, {"method": "static"}, {"regions": False}):
        with pytest.raises(skinseg_cli.UsageError, match="regions need the guided method"):
            _ = results(folder, end=3, **options)[1].regions


def test_a_batch_resumes_and_redraws_a_lost_overlay_by_region(folder, table, tmp_path):
    options = ("--regions", tmp_path, "--metrics", tmp_path, "--overlay", tmp_path)
    run(folder, *options)
    assert rows(tmp_path / "clip.regions.csv") == table
    written, overlay = (tmp_path / "clip.regions.csv").stat(), tmp_path / "clip.overlay.mp4"
    drawn = read_clip(overlay, WIDTH, HEIGHT)
    overlay.unlink()
    run(folder, *options)
    assert np.array_equal(read_clip(overlay, WIDTH, HEIGHT), drawn)
    assert (tmp_path / "clip.regions.csv").stat().st_mtime_ns == written.st_mtime_ns
    assert "skipped" in run(folder, "--metrics", tmp_path, "--json").stdout
