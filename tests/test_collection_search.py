"""Search by example, and the commands for collections."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import cvpattern
from archives import ART, sizes, write_scenes
from cvpattern import Collection
from cvpattern.cli import app
from cvpattern.cli import collection as commands
from cvpattern.cli import discover as discover_command
from cvpattern.verified import lookup
from scenes import box, chart, clutter, noisy, overlap, paste, scenes_with


@pytest.fixture(autouse=True)
def corners(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scenes(Path("scans"), 2, seed=1, art=clutter(901, 100, 84))
    return write_scenes(Path("scans"), 4)


@pytest.fixture
def collection():
    with Collection("a.cvp") as made:
        made.add("scans")
        yield made


def found(result):
    return {Path(result.images[i.image].path): i for i in result.patterns[0].instances[1:]}


def assert_placed(result, corners, in_query):
    assert found(result).keys() == corners.keys()
    assert sizes(result) == [1 + len(corners)]
    for path, instance in found(result).items():
        assert overlap(instance.polygon, corners[path]) > 0.8
        moved = cv2.perspectiveTransform(in_query[None], instance.transform)[0]
        np.testing.assert_allclose(moved, corners[path], atol=1.5)


def test_the_query_comes_first_and_then_every_occurrence_ranked(collection, corners):
    result = collection.search(ART)
    query = result.patterns[0].instances[0]
    assert (query.image, query.bbox) == (0, (0, 0, 100, 84))
    assert_placed(result, corners, box(0, 0, 100, 84))
    scores = [link.score for link in result.links]
    assert scores == sorted(scores, reverse=True)
    assert [link.instances for link in result.links] == [(0, rank) for rank in (1, 2, 3, 4)]


def test_a_small_box_in_a_large_image(collection, corners):
    large = cv2.resize(clutter(7, 600, 450), (3600, 2700))
    large[1900:1984, 2500:2600] = ART
    result = collection.search(large, box=(2500, 1900, 100, 84))
    assert (result.images[0].width, result.images[0].height) == (3600, 2700)
    assert overlap(result.patterns[0].instances[0].polygon, box(2500, 1900, 100, 84)) > 0.97
    assert_placed(result, corners, box(2500, 1900, 100, 84))


def test_an_indexed_query_finds_its_duplicates_but_not_itself(collection, corners):
    own, in_query = corners.popitem()
    shutil.copy(own, "scans/twin.png")
    collection.add("scans")
    result = collection.search(own, box=cv2.boundingRect(in_query.astype(np.float32)))
    assert found(result).keys() == {*corners, Path("scans/twin.png")}
    assert all(overlap(found(result)[path].polygon, corners[path]) > 0.8 for path in corners)


def test_mirrored_occurrences_are_flagged_or_left_out(collection):
    assert [i.mirrored for i in found(collection.search(ART[:, ::-1])).values()] == [True] * 4
    assert not collection.search(ART[:, ::-1], mirror=False).patterns
    assert sizes(collection.search(255 - ART, negatives=True)) == [5]


@pytest.mark.parametrize("query", [clutter(5), np.zeros((50, 50), np.uint8)])
def test_an_absent_thing_is_not_found(collection, query):
    result = collection.search(query)
    assert (len(result.images), result.patterns) == (1, ())
    assert result.summary().startswith("No occurrence")


def test_more_occurrences_than_one_query_may_propose():
    scenes, _ = scenes_with(ART, 100, size=(200, 200), scales=(0.75, 1.1))
    shelf = clutter(6, 640, 480)
    for place in range(20):
        paste(shelf, ART, (70 + 125 * (place % 5), 60 + 115 * (place // 5)), place)
    collection = Collection("a.cvp")
    collection.add([*scenes, noisy(shelf, 0)])
    assert sizes(collection.search(ART)) == [1 + 100 + 20]


def test_stored_links_lead_to_what_the_index_misses(collection, corners, monkeypatch):
    propose = lookup.propose
    monkeypatch.setattr(lookup, "propose", lambda *given: [(i, p[:1]) for i, p in propose(*given)])
    assert sizes(collection.search(ART)) == [2]
    collection.discover()
    assert_placed(collection.search(ART), corners, box(0, 0, 100, 84))


def test_the_hits_rescue_an_image_whose_own_proposals_fail(collection, corners, monkeypatch):
    propose = lookup.propose

    def spoilt(views, images, *rest):
        [(image, proposals)] = propose(views, images, *rest)
        if image == len(collection):  # the query
            proposals["anchor"]["b"]["x"][proposals["picture"] == proposals["picture"][0]] = 1e4
        return [(image, proposals)]

    monkeypatch.setattr(lookup, "propose", spoilt)
    assert_placed(collection.search(ART), corners, box(0, 0, 100, 84))
    monkeypatch.setattr(lookup, "_DOUBTS", 0)
    assert sizes(collection.search(ART)) == [4]


def test_a_shared_detail_is_kept_apart_from_the_occurrences(collection):
    poster = clutter(8, 400, 300)
    poster[20:104, 20:120] = ART
    collection.add({"photo": noisy(poster, 0)})
    assert sizes(collection.search(poster)) == [2, 6]


def test_search_and_discovery_agree(collection):
    half = clutter(9)
    paste(half, ART[:, :60], (160, 120), 30)
    collection.add({"half": half})

    def seen(result, query):
        [pattern] = [p for p in result.patterns if query in {i.image for i in p.instances}]
        return {result.images[i.image].path: i for i in pattern.instances if i.image != query}

    searched = seen(collection.search(ART), 0)
    discovered = seen(cvpattern.discover([ART, "scans", {"half": half}]), 0)
    assert searched.keys() == discovered.keys() >= {"half"}
    for name, instance in searched.items():
        assert overlap(instance.polygon, discovered[name].polygon) > 0.75
        shown = pytest.approx(0.6 if name == "half" else 1, abs=0.15)
        assert (instance.visible, discovered[name].visible) == (shown, shown)


def test_an_identical_image_is_found_however_plain(collection):
    plain = cv2.circle(np.full((120, 160), 200, np.uint8), (70, 50), 9, 40, -1)
    collection.add({"plain": plain})
    assert list(found(collection.search(plain))) == [Path("plain")]


def test_a_copied_chart_does_not_drown_among_those_with_its_axes():
    collection = Collection("a.cvp")
    collection.add({f"chart {seed}": noisy(chart(seed), seed) for seed in range(4)})
    result = collection.search(chart(2))
    assert list(found(result)) == [Path("chart 2")]
    assert result.patterns[-1].kind == "template"


@pytest.mark.parametrize(
    "wrong", [(1, 2, 3), (0, 0, 0, 9), (0, 0, np.nan, 9), (100, 0, 9, 9), (-9, 0, 9, 9), "0,0,9,9"]
)
def test_a_wrong_box_is_refused(collection, wrong):
    with pytest.raises(ValueError, match="box"):
        collection.search(ART, box=wrong)


@pytest.mark.parametrize("odd", [(99, 83, 1, 1), (0, 0, 1, 84), (-50, -50, 1e12, 1e12)])
def test_a_box_is_clipped_to_its_image(collection, odd):
    assert sizes(collection.search(ART, box=odd)) == ([5] if odd[0] < 0 else [])


@pytest.fixture
def run(monkeypatch):
    for module in (commands, discover_command):
        monkeypatch.setattr(module, "keep_freed_memory", lambda: None)
    Image.fromarray(ART).save("art.png")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_the_commands(run):
    assert "6 added" in run("index a.cvp scans").stdout
    assert "Found 2 patterns" in run("discover a.cvp --rebuild").stdout
    assert "1 matched" in run("discover art.png --against a.cvp").stdout
    searched = run("search a.cvp art.png --box 5,5,90,70 --json r.json --report r --csv r.csv")
    assert "Found 4 occurrences of art.png in 4 images" in searched.stdout
    assert sizes(cvpattern.load("r.json")) == [5]
    assert Path("r/index.html").exists()
    Path("scans/0-00.png").unlink()
    assert "Missing" in run("index a.cvp").stdout
    assert "holds 4 images" in run("index a.cvp --prune --remove scans/0-01.png").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("index art.png scans", "not a cvpattern collection"),
        ("index scans scans", "not a cvpattern collection"),
        ("index typo.png scans", "the collection comes first"),
        ("index b.cvp nowhere", "nowhere"),
        ("index b.cvp scans --detail best", "detail must be"),
        ("index a.cvp scans --detail fine", "indexed with detail"),
        ("search b.cvp art.png", "b.cvp"),
        ("search a.cvp art.png --box 1,2,3", "X,Y,W,H"),
        ("search a.cvp art.png --json a.cvp", "one of the inputs"),
        ("discover a.cvp --json a.cvp", "one of the inputs"),
    ],
)
def test_a_wrong_call_changes_nothing(collection, run, line, message):
    def files():
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    before, done = files(), run(line)
    assert done.exit_code == 2
    assert message in done.stderr
    assert files() == before
