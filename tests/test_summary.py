from dataclasses import replace
from pathlib import Path

from cvpattern import Skipped, load
from cvpattern.results.summary import summarise

RESULT = load(Path(__file__).parent / "data" / "result-v1.json")


def test_a_whole_summary():
    assert summarise(RESULT).splitlines() == [
        "Found 1 pattern with 2 instances in 2 of 3 images (1 file skipped).",
        "",
        "Pattern 1 (overlay): 2 instances in 2 images, 1 mirrored, 1 inverted, score 41.2",
        "    photos/café.jpg",
        "    photos/book.tif, page 2",
        "",
        "1 image had too little detail to match anything:",
        r"    photos/blank\udcff.png",
        "Skipped 1 file:",
        "    photos/empty.jpg: the file is empty",
        "The search for repeats within one photograph or panel was off: "
        "turn it on with --within-image (within_image=True).",
    ]


def test_nothing_found_does_not_hide_what_could_not_be_seen():
    text = summarise(replace(RESULT, patterns=(), links=(), options={"within_image": True}))
    assert text.startswith("No patterns found in 3 images (1 file skipped).")
    assert "blank" in text
    assert "within" not in text


def test_parts_are_listed_under_their_strongest_host():
    [host] = RESULT.patterns
    patterns = (host, host, replace(host, inside=(0, 1)), replace(host, inside=(2,)))
    lines = summarise(replace(RESULT, patterns=patterns)).splitlines()
    assert [line.split(" (")[0] for line in lines if "Pattern " in line] == [
        "Pattern 1", "    Part: Pattern 3", "    Part: Pattern 4", "Pattern 2",
    ]  # fmt: skip
    assert lines[6].endswith("inside Patterns 1, 2")


def test_two_sets_are_counted():
    plain, _, blank = RESULT.images
    images = [replace(plain, set=name) for name in "abaa"] + [replace(blank, set="a")]
    marked = replace(RESULT, images=tuple(images))
    assert "4 images set against 1: 0 matched, 3 unmatched, 1 unmatchable." in summarise(marked)
    text = summarise(replace(marked, patterns=(replace(RESULT.patterns[0], kind="object"),)))
    assert "4 images set against 1: 1 matched, 2 unmatched, 1 unmatchable." in text


def test_long_lists_are_cut_and_counted():
    patterns = (*RESULT.patterns * 22, replace(RESULT.patterns[0], kind="template"))
    skipped = tuple(Skipped(path=f"{n}.jpg", reason="empty") for n in range(1010))
    text = summarise(replace(RESULT, patterns=patterns, skipped=skipped))
    assert "3 more patterns, including 2 overlays and 1 template" in text
    assert "... and 1,000 more" in text
    assert len(text.splitlines()) < 100


def test_text_is_a_kind_that_is_saved_and_counted(tmp_path):
    others = (replace(RESULT.patterns[0], kind=kind) for kind in ("template", "text", "text"))
    replace(RESULT, patterns=(*RESULT.patterns * 21, *others)).save(tmp_path / "r.json")
    text = summarise(load(tmp_path / "r.json"))
    assert "4 more patterns, including 1 overlay, 1 template and 2 text patterns" in text
