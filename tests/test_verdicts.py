"""Verdicts files, and how their verdicts find their patterns."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import networkx
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import cvpattern
from archives import write_scenes
from cvpattern.cli import app, collection, discover
from cvpattern.results.crops import filled, read_pixels
from cvpattern.results.polygons import overlap
from cvpattern.results.saving import to_json
from judged_results import CASES, entry, outcome, sketch, verdicts_text, write_verdicts
from planted_results import planted, with_images
from scenes import box, clutter


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in (collection, discover):
        monkeypatch.setattr(command, "keep_freed_memory", lambda: None)


@pytest.fixture
def result():
    return planted(Path("photos"))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_overlap_agrees_with_counting_pixels():
    rng = np.random.default_rng(0)
    for _ in range(30):
        turns = np.sort(rng.uniform(0, 2 * np.pi, (2, 9)))
        stars = np.stack([np.cos(turns), np.sin(turns)], axis=2) * rng.uniform(150, 500, (2, 9, 1))
        a, b = (filled(star + 500, (1000, 1000)) for star in stars)
        assert overlap(*stars) == pytest.approx((a & b).sum() / (a | b).sum(), abs=0.02)
    line = np.array([[0.0, 0], [9, 9]])
    assert (overlap(line, line), overlap(line, line + 5), overlap(line, box(0, 0, 9, 9))) == (
        1,
        0,
        0,
    )


@pytest.mark.parametrize("case", CASES)
def test_a_verdict_follows_its_finding_and_no_other(case):
    patterns, verdicts, expected = CASES[case]
    assert outcome(sketch(patterns).judged(write_verdicts(verdicts))) == expected


def test_dismissed_patterns_come_last_with_their_links_and_can_come_back(result):
    host, stamp = result.patterns
    result = replace(result, patterns=(host, replace(stamp, inside=(0,))))
    judged = result.judged(write_verdicts([entry(result, 0, "dismissed", "a stamp")]))
    assert [(p.score, p.verdict, p.note, p.inside) for p in judged.patterns] == [
        (5, None, "", (1,)), (40, "dismissed", "a stamp", ()),
    ]  # fmt: skip
    assert [link.pattern for link in judged.links] == [1, 1, 1, 0]
    judged.save("r.json")
    again = cvpattern.load("r.json").judged(write_verdicts([]))
    assert [(p.score, p.verdict, p.inside) for p in again.patterns] == [
        (40, None, ()), (5, None, (0,)),
    ]  # fmt: skip


def test_the_result_file_keeps_everything():
    verdicts = [("dismissed", "a0 b0 x0", "née\n<b>"), ("confirmed", "x1 y1", "gone")]
    judged = sketch(["a0 b0 c0"]).judged(write_verdicts(verdicts))
    judged.save("r.json")
    loaded = cvpattern.load("r.json")
    assert outcome(loaded) == outcome(judged) == ["dismissed +c -1 (née\n<b>)", "1 unplaced"]
    assert (loaded.unplaced, to_json(loaded)) == (judged.unplaced, to_json(judged))


def test_the_summary_counts_what_is_left_and_names_what_is_new():
    verdicts = [("dismissed", "a0 b0"), ("confirmed", "a1 b1"), ("confirmed", "x0 y0")]
    judged = sketch(["a0 b0 c0", "a1 b1", "b2 d2"]).judged(write_verdicts(verdicts))
    lines = judged.summary().splitlines()
    assert lines[0] == "Found 2 patterns with 4 instances in 3 of 4 images."
    assert lines[2].startswith("Pattern 1 (confirmed): ")
    assert lines[-4:] == [
        "Verdicts: 1 confirmed, 1 dismissed and not counted above, 1 left to judge.",
        "New instances of 1 judged pattern:",
        "    Pattern 3 (dismissed): c.png",
        "Verdicts that fit no pattern here, and are kept: 1.",
    ]
    nothing_left = sketch(["a0 b0"]).judged("review.json")
    assert nothing_left.summary().startswith("No patterns left in 2 images.")


def test_exports_leave_out_the_dismissed_and_hold_notes_as_text(result):
    result = with_images(result, set="aabba")
    verdicts = [entry(result, 0, "dismissed"), entry(result, 1, "confirmed", "=1+1\nsee p. 3")]
    judged = result.judged(write_verdicts(verdicts))
    for export in ("to_csv", "links_to_csv", "to_coco", "to_graphml"):
        getattr(judged, export)(export)
    with Path("to_csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["kind"], row["verdict"], row["note"]) for row in csv.DictReader(file)]
    assert rows == [("overlay", "confirmed", "'=1+1\nsee p. 3")] * 2
    assert len(Path("links_to_csv").read_text("utf-8").splitlines()) == 2
    coco = json.loads(Path("to_coco").read_text())
    assert ([each["verdict"] for each in coco["categories"]], len(coco["annotations"])) == (
        ["confirmed"], 2,
    )  # fmt: skip
    assert list(networkx.read_graphml("to_graphml").edges) == [("0", "1")]
    assert (result.status[0], judged.status[0]) == ("matched", "unmatched")


def test_images_without_a_digest_are_known_by_their_files_or_else_their_names(result):
    write_verdicts([entry(result, 0, "confirmed")])
    renamed = with_images(result, path=list("vwxyz"))
    assert renamed.judged("review.json").patterns[0].verdict == "confirmed"
    own = with_images(result, source=[None] * 5)
    write_verdicts([entry(own, 0, "confirmed")])
    assert own.judged("review.json").patterns[0].verdict == "confirmed"
    assert with_images(own, path=list("vwxyz")).judged("review.json").patterns[0].verdict is None


TEXT = verdicts_text([("dismissed", "a0 b0", "café")])


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        json.dumps(json.loads(TEXT), indent=2, sort_keys=True).replace("\n", "\r\n").encode(),
        json.dumps(json.loads(TEXT, parse_int=float)).encode(),
    ],
    ids=["BOM", "UTF-16", "re-indented", "1.0 for 1"],
)
def test_a_resaved_file_loads_and_is_never_overwritten(data):
    Path("review.json").write_bytes(data)
    judged = sketch(["a0 b0"]).judged("review.json")
    assert outcome(judged) == ["dismissed (café)"]
    for write in (judged.save, judged.to_csv):
        with pytest.raises(ValueError, match="would replace a verdicts file"):
            write("review.json")
    assert Path("review.json").read_bytes() == data


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[:90], "damaged: invalid JSON"),
        (TEXT.replace("café", "caf\udce9"), "not UTF-8"),
        (TEXT.replace("cvpattern-verdicts", "cvpattern-result"), "not a cvpattern verdicts file"),
        (TEXT.replace('"version": 1', '"version": 2'), "newer cvpattern"),
        (TEXT.replace("dismissed", "no"), r"'no' - at `\$.verdicts\[0\].verdict`"),
        (TEXT.replace('"verdict"', '"verdit"'), "missing required field `verdict`"),
        (TEXT.replace("-0.5", "NaN"), "polygon"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_before_the_images_are_read(text, message):
    Path("review.json").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(ValueError, match=rf"review\.json .*{message}"):
        cvpattern.discover("no such folder", verdicts="review.json")


def test_every_way_to_a_result_takes_verdicts():
    write_scenes(Path("scans"), 3)
    first = cvpattern.discover("scans")
    first.save("first.json")
    write_verdicts([entry(first, 0, "dismissed")])
    archive = cvpattern.Collection("a.cvp")
    archive.add("scans")
    Image.fromarray(clutter(900, 100, 84)).save("query.png")
    for result in (
        cvpattern.discover("scans", verdicts="review.json"),
        archive.discover(verdicts="review.json"),
        archive.search("query.png", verdicts="review.json"),
    ):
        assert [pattern.verdict for pattern in result.patterns] == ["dismissed"]
    for command in ("discover scans", "search a.cvp query.png", "report first.json out"):
        done = run(*command.split(), "--verdicts", "review.json")
        assert done.stdout.startswith("No patterns left")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--verdicts gone.json", "No such file"),
        ("--verdicts photos/photo0.png", "not a cvpattern verdicts file"),
        ("--verdicts review.json --json review.json", "one of the inputs"),
        ("--json review.json", "would replace a verdicts file"),
        ("--confirmed-only", "needs --verdicts"),
        ("--confirmed-only --verdicts review.json", "confirms something"),
    ],
)
def test_a_wrong_call_is_refused(result, arguments, message):
    before = write_verdicts([entry(result, 0, "dismissed")]).read_bytes()
    done = run("discover", "photos", "--report", "out", *arguments.split())
    assert (done.exit_code, message in done.stderr) == (2, True)
    assert (Path("review.json").read_bytes(), Path("out").exists()) == (before, False)


def test_what_is_sent_holds_nothing_but_the_confirmed():
    sent = []
    for seed in (1, 2):
        shutil.rmtree("photos", ignore_errors=True)
        result = planted(Path("photos"))
        for image in result.images:  # all but the stamps differs between the two rounds
            pixels = np.array(Image.open(image.path))
            pixels[:200] = np.random.default_rng(seed).integers(0, 256, (200, 320, 3))
            Image.fromarray(pixels).save(image.path)
        stamp = entry(result, 1, "confirmed", "the stamp")
        stamp["instances"].append({"digest": "f" * 64, "name": "secret", "polygon": [[0, 0]]})
        write_verdicts([entry(result, 0, "dismissed", "secret"), stamp, (None, "x0", "secret")])
        result.save("r.json")
        done = run("report", "r.json", "out", "--verdicts", "review.json", "--confirmed-only",
                   "--csv", "out/a.csv")  # fmt: skip
        assert done.stdout.startswith("Found 1 pattern with 2 instances in 2 of 2 images.")
        text = Path("out/index.html").read_text("utf-8") + Path("out/a.csv").read_text("utf-8")
        assert "the stamp" in text
        assert not any(word in text for word in ("secret", "photo2", "other.png"))
        sent.append({path.read_bytes() for path in Path("out").rglob("*.jpg")})
    assert sent[0] == sent[1] != set()


def test_confirmed_patterns_stay_visible_and_masks_stay_in_force():
    write_scenes(Path("scans"), 2)
    mask = np.ones((200, 240), bool)
    mask[95:105] = False
    result = cvpattern.discover("scans", masks=mask)
    with pytest.raises(ValueError, match="no pattern is confirmed"):
        result.confirmed()
    limited = result.judged(write_verdicts([entry(result, 0, "confirmed")])).confirmed()
    for instance in limited.patterns[0].instances:
        image, shown = limited.images[instance.image], instance.mask() & mask
        pixels, original = read_pixels(image)[..., 0], np.asarray(Image.open(image.path))
        assert (pixels[~shown] == 128).all()
        assert np.array_equal(pixels[shown], original[shown])
