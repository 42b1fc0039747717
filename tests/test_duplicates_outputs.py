"""The command, the table, the result file and the report, where they are about whole files."""

import csv
import json
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from typer.testing import CliRunner

import cvpattern
from cvpattern.cli import app
from scenes import clutter

pytest_plugins = ["browsing"]


@pytest.fixture(autouse=True)
def _photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    edited = clutter(2)
    edited[100:130, 100:150] = 255
    images = {"a": clutter(1), "c": clutter(2), "d": edited, "e": clutter(3)}
    for name, pixels in images.items():
        Image.fromarray(pixels).save(f"photos/{name}.png")
    Image.open("photos/a.png").resize((160, 120)).save("photos/b.png")


def test_the_command_answers_the_three_questions_and_exports_each_file():
    done = CliRunner().invoke(app, ["duplicates", "photos", "--csv", "files.csv"])
    assert done.exit_code == 0, done.output
    assert "Keep photos/a.png (320 × 240), not\n    photos/b.png (160 × 120)" in done.output
    assert "photos/c.png: edited, 100% of it in photos/d.png" in done.output
    assert "2 groups with 4 images" in done.output
    with Path("files.csv").open(encoding="utf-8-sig") as file:
        columns = "partner_path", "relation", "group", "keep", "original"
        rows = [[row[name] for name in columns] for row in csv.DictReader(file)]
    assert rows == [
        ["photos/b.png", "duplicate", "0", "1", ""],
        ["photos/a.png", "duplicate", "0", "0", "photos/a.png"],
        ["photos/d.png", "edited", "1", "1", ""],
        ["photos/c.png", "edited", "1", "1", ""],
        ["", "", "2", "1", ""],
    ]


def test_the_command_counts_the_leaks_between_sets():
    call = ["duplicates", "photos/b.png", "photos/d.png", "photos/e.png", "--against", "photos"]
    output = CliRunner().invoke(app, call).output
    assert "Leaks: 2 of 3 images against 2 images (1 duplicate, 1 edited):" in output


def test_relations_are_saved_and_checked():
    result = cvpattern.discover("photos")
    result.save("r.json")
    loaded = cvpattern.load("r.json")
    assert (loaded.images, loaded.duplicates) == (result.images, result.duplicates)
    document = json.loads(Path("r.json").read_text())
    for wrong, cause in (
        ({"images": [0, 9], "keep": 0}, "duplicates"),
        ({"images": [0, 1], "keep": 2}, "keep"),
    ):
        Path("r.json").write_text(json.dumps(document | {"duplicates": [wrong]}))
        with pytest.raises(ValueError, match=cause):
            cvpattern.load("r.json")


def test_the_report_shows_the_duplicates_and_marks_an_edit(show):
    page = show(cvpattern.discover("photos"))
    page.click("[data-tab=duplicates]")
    expect(page.locator("#list .badge")).to_have_text(["keep", "copy"])
    expect(page.locator("#list .caption")).to_have_text(["a.png", "b.png"])
    page.click("[data-tab=leaks]")
    expect(page.locator("#list article")).to_have_count(1)
    expect(page.locator("#list .change")).to_have_count(2)
    page.fill("#name", "a.png")
    expect(page.locator("#shown")).to_have_text("0 of 1 pair")


def test_a_report_of_whole_images_opens_on_its_duplicates(show):
    page = show(cvpattern.discover("photos", method="whole-image"))
    expect(page.locator("h1")).to_have_text("1 group of duplicates in 5 images")
    page.locator("#list .image").first.click()
    expect(page.locator("dialog[open]")).to_be_visible()
