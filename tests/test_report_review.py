"""Judging in the report, and the verdicts' way to a file and back, in headless Chromium."""

import json
import shutil
from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import expect

import cvpattern
from archives import write_scenes
from browsing import press
from judged_results import CASES, entry, in_short, outcome, sketch, verdicts_text, write_verdicts
from planted_results import planted, with_images
from scenes import clutter

pytest_plugins = ["browsing"]
THREE = ["a0 b0", "a1 b1", "a2 b2"]
MARKUP = '</script><img src=x> "&amp;{{7*7}} \ufffd é'


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def visit(page, result, folder="report"):
    address = result.report(folder).absolute().as_uri()
    page.goto("about:blank")
    page.goto(address)


def verdicts(page):
    return page.locator(".pattern").evaluate_all("(all) => all.map((e) => e.dataset.verdict)")


def toolbar(page, name):
    return page.locator(f".toolbar [data-review={name}]")


def save(page):
    with page.expect_download() as download:
        press(page, "s")
    download.value.save_as("review.json")
    return json.loads(Path("review.json").read_bytes())["verdicts"]


def load(page, data):
    page.evaluate("say('')")
    page.set_input_files("#file", {"name": "v.json", "mimeType": "text/plain", "buffer": data})
    return page.locator(".toolbar .message").inner_text()


def annotate(page, text):
    press(page, "n")
    page.keyboard.insert_text(text)
    press(page, "Enter Escape")


def test_verdicts_are_in_place_after_a_run_on_a_renamed_and_larger_folder(page):
    arts = [clutter(seed, 100, 84) for seed in (900, 901, 902)]
    write_scenes(Path("scans"), 3, 0, arts[0])
    write_scenes(Path("scans"), 2, 1, arts[1])
    visit(page, cvpattern.discover("scans"))
    page.locator(".pattern", has_text="×3").focus()
    annotate(page, MARKUP)
    press(page, "d c")
    expect(toolbar(page, "unsaved")).to_have_text("2 changes not saved to a file")
    assert len(save(page)) == 2
    expect(toolbar(page, "unsaved")).to_be_empty()
    assert "scans" not in Path("review.json").read_text("utf-8")

    Path("larger").mkdir()
    for number, path in enumerate(sorted(Path("scans").iterdir(), reverse=True)):
        path.rename(f"larger/renamed{number}.png")
    write_scenes(Path("larger"), 2, 2, arts[0])
    write_scenes(Path("larger"), 2, 3, arts[2])
    result = cvpattern.discover("larger", verdicts="review.json")
    assert (result.patterns[-1].verdict, result.patterns[-1].note) == ("dismissed", MARKUP)
    visit(page, result)
    expect(toolbar(page, "progress")).to_have_text(
        "1 left to judge · 1 confirmed · 1 dismissed · 1 with new instances"
    )
    expect(page.locator(".notice:visible")).to_have_count(0)
    page.locator("#group-dismissed .pattern", has_text="2 new").click()
    expect(page.locator("#note")).to_have_value(MARKUP)
    new = page.locator(".tile:has(.new) .caption").all_inner_texts()
    assert sorted(new) == ["2-00.png", "2-01.png"]
    # They stay new until the verdict is given again.
    assert sorted(len(each["instances"]) for each in save(page)) == [2, 3]
    press(page, "d")
    assert sorted(len(each["instances"]) for each in save(page)) == [2, 5]


@pytest.mark.parametrize("case", CASES)
def test_the_page_places_verdicts_as_python_does_and_loses_none(page, case):
    patterns, given, expected = CASES[case]
    visit(page, sketch(patterns))
    load(page, verdicts_text(given).encode())
    *decisions, unplaced = page.evaluate("slots.now")
    letters = [[word[0] for word in pattern.split()] for pattern in patterns]
    placed = [
        (e["verdict"], "".join(own[i] for i in e["fresh"]), len(e["absent"]), e["note"])
        for e, own in zip(decisions, letters, strict=True)
    ]
    assert in_short(placed, len(unplaced)) == expected
    expect(toolbar(page, "unsaved")).to_be_empty()
    save(page)
    assert outcome(sketch(patterns).judged("review.json")) == expected


def test_what_a_run_lacks_is_kept_for_the_next(page):
    write_verdicts([("dismissed", "a0 b0 x0 y0"), ("confirmed", "x1 y1", MARKUP)])
    sketch(THREE).judged("review.json").save("r.json")
    visit(page, cvpattern.load("r.json"))
    expect(page.locator("#unplaced")).to_contain_text("1 verdict fits no pattern")
    expect(page.locator("#unplaced li")).to_have_text(f"confirmed: {MARKUP} x.png; y.png")
    page.locator("#group-dismissed .pattern").focus()
    annotate(page, "stamp")
    save(page)
    later = sketch(["x0 y0", "x1 y1"]).judged("review.json")
    assert outcome(later) == ["dismissed -2 (stamp)", f"confirmed ({MARKUP})"]


def test_judging_moves_on_can_be_undone_and_survives_a_reload(page):
    visit(page, sketch(THREE))
    press(page, "j d Enter")
    expect(page.locator("#title")).to_have_text("Pattern 2")
    press(page, "n")
    page.keyboard.type("dus c")  # keys that mean something elsewhere
    press(page, "Enter c")
    expect(page.locator("#title")).to_have_text("Pattern 3")
    expect(page.locator("[data-review=left]")).to_have_text("1 left")
    press(page, "c u u")
    assert verdicts(page) == ["dismissed", "", ""]
    expect(page.locator("#note")).to_have_value("dus c")
    press(page, "Control+z")
    expect(page.locator("#note")).to_be_empty()
    annotate(page, "again")
    page.reload()
    assert verdicts(page) == ["", "", "dismissed"]
    expect(toolbar(page, "unsaved")).to_have_text("2 changes not saved to a file")
    assert [(each["verdict"], each["note"]) for each in save(page)] == [
        ("dismissed", ""), (None, "again"),
    ]  # fmt: skip
    page.reload()
    expect(toolbar(page, "unsaved")).to_be_empty()
    page.locator("#group-dismissed .pattern").press("r")
    expect(toolbar(page, "unsaved")).to_have_text("1 change not saved to a file")


def test_what_is_left_shrinks_and_the_rest_can_be_dismissed_at_once(page):
    visit(page, sketch(THREE))
    page.select_option("#verdict", "open")
    page.locator(".pattern").first.press("c")
    expect(page.locator(".pattern .number")).to_have_text(["2", "3"])
    expect(page.locator(".pattern").first).to_be_focused()
    page.select_option("#verdict", "")
    page.get_by_text("Dismiss the rest").click()
    assert verdicts(page) == ["confirmed", "dismissed", "dismissed"]
    press(page, "u")
    assert verdicts(page) == ["confirmed", "", ""]


def test_two_reports_never_mix_but_two_tabs_of_one_agree(page):
    visit(page, sketch(THREE), "one")
    other = page.context.new_page()
    other.goto(page.url)
    press(page, "j c")
    expect(toolbar(other, "progress")).to_contain_text("1 confirmed")
    press(other, "j d")
    expect(toolbar(page, "progress")).to_contain_text("1 confirmed · 1 dismissed")
    for result, folder in [(sketch(THREE[:2]), "two"), (sketch(THREE), "copy")]:
        visit(other, result, folder)
        assert set(verdicts(other)) == {""}
        press(other, "j d")
    page.reload()
    assert verdicts(page) == ["confirmed", "", "dismissed"]


@pytest.mark.parametrize("fate", ["written again", "moved"])
def test_unsaved_decisions_outlive_their_report(page, fate):
    visit(page, sketch(THREE))
    press(page, "j j c")
    if fate == "moved":
        page.goto(Path(shutil.move("report", "moved"), "index.html").absolute().as_uri())
    else:
        visit(page, sketch(["c0 d0", "a1 b1 c1", "a2 b2"]))
    assert set(verdicts(page)) == {""}
    page.get_by_text("Take them over").click()
    page.reload()
    assert verdicts(page) == ["", "confirmed", ""]
    expect(page.locator("#stranded")).to_have_count(0)
    expect(toolbar(page, "unsaved")).to_contain_text("1 change")


def test_a_browser_that_keeps_nothing_says_so_and_still_saves(page):
    page.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('full'); };")
    visit(page, sketch(THREE))
    press(page, "j c")
    expect(toolbar(page, "unsaved")).to_contain_text("this browser cannot keep them")
    assert len(save(page)) == 1


def test_a_bad_file_changes_nothing_and_a_resaved_one_loads(page):
    text = verdicts_text([("dismissed", "a0 b0", "café")])
    visit(page, sketch(THREE))
    press(page, "j c")
    for data, message in [
        (text[:90].encode(), "or is damaged"),
        (text.encode("cp1252"), "not UTF-8"),
        (b"null", "not a cvpattern verdicts file"),
        (text.replace("-verdicts", "-result").encode(), "not a cvpattern verdicts file"),
        (text.replace('"version": 1', '"version": 2').encode(), "newer cvpattern"),
        (text.replace("dismissed", "no").encode(), "verdicts[0].verdict must be"),
        (text.replace("-0.5", "null").encode(), "verdicts[0].instances[0].polygon must be"),
    ]:
        assert message in load(page, data)
        assert verdicts(page) == ["confirmed", "", ""]
    indented = json.dumps(json.loads(text), indent=2, sort_keys=True).replace("\n", "\r\n")
    quoted = json.dumps(json.loads(text, parse_int=str, parse_float=str))
    for data in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        indented.encode(),
        quoted.encode(),
    ):
        assert "1 gave way" in load(page, data)
        expect(page.locator("#group-dismissed .pattern")).to_have_accessible_name(
            "Pattern 1: 2 instances in 2 images · score 9 dismissed café"
        )
        press(page, "u")
        assert verdicts(page) == ["confirmed", "", ""]
        expect(toolbar(page, "unsaved")).to_contain_text("1 change")


def test_confirmed_findings_print_one_to_a_page(page):
    result = with_images(planted(Path("photos")), page=[7, None, None, None, None])
    crowd = cvpattern.Pattern(score=1, instances=result.patterns[0].instances[2:] * 15)
    result = cvpattern.Result(images=result.images, patterns=(*result.patterns, crowd), links=())
    given = [entry(result, 1, "dismissed", "no"), entry(result, 2, "confirmed", "long " * 150)]
    visit(page, result.judged(write_verdicts(given)))
    press(page, "j")
    annotate(page, MARKUP)
    press(page, "c")
    page.get_by_text("Print confirmed").click()
    expect(page.locator(".sheet .note").first).to_have_text(MARKUP)
    expect(page.locator(".sheet").first.locator("img, image")).to_have_count(8)
    for paper in ("A4", "Letter"):
        document = pypdfium2.PdfDocument(page.pdf(format=paper))
        first, second = (each.get_textpage().get_text_bounded() for each in document)
        document.close()
        assert all(word in first for word in ("photo0.png, page 7", "photo3.png", "<img src=x>"))
        assert "Also in: photo2.png" in second
    page.go_back()
    expect(page.locator("#printable")).to_be_hidden()
