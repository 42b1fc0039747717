"""The report in headless Chromium, opened from disk."""

import io
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from cvpattern import Pattern, Skipped
from planted_results import planted, saved, with_images

MODES = ["In image", "Side by side", "Blink", "Slider", "Difference", "Matches"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def result(tmp_path):
    return planted(tmp_path / "photos")


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report after moving it. Any error, or request beyond its folder, fails."""
    moved = tmp_path / "moved #1 é"
    page = browser.new_page()
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(result):
        result.report(tmp_path / "report").parent.rename(moved)
        shutil.rmtree(tmp_path / "photos")
        page.goto((moved / "index.html").as_uri())
        return page

    yield open_report
    page.close()
    assert problems == []
    assert [url for url in requests if not url.startswith(f"{moved.as_uri()}/")] == []


def pixels(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), dtype=float)


def test_patterns_come_in_order_with_their_labels_and_pictures(show, result):
    page = show(result)
    expect(page.locator("h1")).to_have_text("2 patterns in 5 images")
    expect(page.locator(".pattern h2")).to_have_text(["Pattern 1", "Pattern 2"])
    expect(page.locator(".pattern .badge")).to_have_text(["mirrored", "overlay"])
    expect(page.locator(".tile img")).to_have_count(6)
    page.wait_for_function("[...document.images].every((image) => image.naturalWidth > 0)")
    expect(page.locator(".notice")).to_have_count(0)


def test_a_part_is_listed_under_its_host_unless_a_filter_hides_that(show, result):
    host, stamp = result.patterns
    glimpse = replace(stamp.instances[1], image=4, visible=0.3)
    part = replace(stamp, inside=(0,), instances=(stamp.instances[0], glimpse))
    page = show(replace(result, patterns=(host, part)))
    expect(page.locator(".pattern h2")).to_have_text(["Pattern 1"])
    page.get_by_text("1 part also seen elsewhere").click()
    expect(page.locator(".parts .pattern")).to_contain_text("inside Pattern 1")
    expect(page.locator(".parts .tile .badge")).to_have_text(["30% visible"])
    page.fill("#name", "other")
    expect(page.locator("#list > .pattern h2")).to_have_text(["Pattern 2"])


def test_everything_works_by_keyboard(show, result):
    page = show(result)
    for key in ("/", "Tab", "Tab", "Tab", "Enter"):  # name, score, Compare, the first instance
        page.keyboard.press(key)
    expect(page.locator("#title")).to_contain_text("1 of 4")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#caption")).to_contain_text("90 × 120 px at (30, 50)")
    for number, mode in enumerate(MODES, start=1):
        page.keyboard.press(str(number))
        expect(page.locator("#modes [aria-pressed=true]")).to_have_text(mode)
    expect(page.locator("#second option:checked")).to_have_text("photo2.png, mirrored")
    expect(page.locator(".match")).to_have_count(12)
    expect(page.locator("#caption")).to_contain_text("covering 50% and 25%")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#caption")).to_contain_text("No direct link")
    page.keyboard.press("4")
    page.get_by_label("Divider").press("Home")
    assert "--split: 0%" in page.locator(".split").get_attribute("style")
    page.keyboard.press("Escape")
    expect(page.locator(".tile").first).to_be_focused()


def test_blinking_alternates_and_can_be_stopped(show, result):
    page = show(result)
    page.locator(".tile").first.click()
    page.keyboard.press("3")
    for name in ("photo1.png", "photo0.png"):
        page.locator(".tag:visible", has_text=name).wait_for()
    page.get_by_label("Keep blinking").uncheck()
    before = page.locator(".tag:visible").inner_text()
    page.get_by_text("Flip").click()
    assert page.locator(".tag:visible").inner_text() != before


def test_difference_is_dark_but_for_an_edit_even_in_a_faint_negative(show, result):
    path = Path(result.images[3].path)
    negative = 220 - np.array(Image.open(path)) // 2
    negative[100:112, 160:172] = 0
    saved(path, negative)
    *others, last = result.patterns[0].instances
    pattern = Pattern(score=1, instances=(*others, replace(last, inverted=True)))
    page = show(replace(result, patterns=(pattern,), links=()))
    page.locator(".tile").first.click()
    page.keyboard.press("5")
    page.select_option("#second", "photo3.png, inverted")
    page.wait_for_load_state("networkidle")
    shown = pixels(page.locator(".difference"))
    assert np.median(shown) < 10
    assert shown[int(0.48 * shown.shape[0]), int(0.49 * shown.shape[1])].min() > 60
    page.get_by_label("Even out").uncheck()
    assert np.median(pixels(page.locator(".difference"))) > np.median(shown) + 5


def test_a_partial_instance_is_marked_out_in_its_crop(show, result):
    first, second, *_ = result.patterns[0].instances
    pattern = Pattern(score=1, instances=(first, replace(second, polygon=second.polygon[:3])))
    page = show(replace(result, patterns=(pattern,), links=()))
    assert [tile.locator(".veil").count() for tile in page.locator(".tile").all()] == [0, 1]


def test_filters_and_the_view_of_an_image(show, result):
    page = show(result)
    page.fill("#score", "10")
    expect(page.locator("#shown")).to_have_text("1 of 2 patterns")
    page.fill("#name", "OTHER")
    expect(page.locator(".pattern")).to_have_count(0)
    page.click("#clear")
    page.click("[data-tab=images]")
    page.select_option("#status", "without")
    expect(page.locator(".image .caption")).to_have_text(["other.png"])
    page.select_option("#status", "with")
    page.locator(".image").first.click()
    expect(page.locator("#stage .outline")).to_have_count(2)
    page.locator("#controls .tile").last.click()
    page.keyboard.press("5")
    expect(page.locator("#stage")).to_contain_text("no transform")


def test_names_stay_text_and_fit_a_phone(show, result):
    name = '</script><img src=x> "&amp;{{7*7}}' + "long" * 40
    result = with_images(
        result, path=[name, "\udcff.png", "c", "d", name], matchable=[1, 1, 1, 1, 0]
    )
    page = show(replace(result, skipped=(Skipped(path=name, reason="<b>broken"),)))
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator(".tile .caption")).to_contain_text([name, r"\udcff.png"])
    expect(page.locator("#skipped li")).to_have_text(f"{name} <b>broken")
    expect(page.locator("#unmatchable li")).to_contain_text(name)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".tile").first.click()
    for number in "123456":
        page.keyboard.press(number)
        assert page.evaluate("document.getElementById('viewer').scrollWidth") == 360


def test_an_empty_result_says_what_was_not_seen_and_what_to_try(show, result):
    result = with_images(result, matchable=[True] * 4 + [False], page=[None] * 4 + [7])
    page = show(replace(result, patterns=(), links=(), options={"within_image": False}))
    expect(page.locator("#nothing")).to_contain_text("--within-image")
    expect(page.get_by_text("other.png, page 7")).to_be_visible()
    page.get_by_text("See what was searched").click()
    expect(page.locator(".image")).to_have_count(5)


def test_two_sets_list_each_image_of_the_first(show, result):
    page = show(with_images(result, set="aabba"))
    expect(page.locator("#sets button")).to_have_text(["2 matched", "1 unmatched", "0 unmatchable"])
    page.locator("[data-status=unmatched]").click()
    expect(page.locator(".image .caption")).to_have_text(["other.png"])


def test_lost_and_changed_images_are_named_and_still_outlined(show, result):
    Path(result.images[0].path).unlink()
    Image.new("RGB", (50, 40)).save(result.images[1].path)
    sources = [None if index == 2 else image.source for index, image in enumerate(result.images)]
    with pytest.warns(UserWarning, match="cannot show 2 images"):
        page = show(with_images(result, source=sources))
    expect(page.locator("#unshown li")).to_contain_text(["photo0", "changed", "not found"])
    expect(page.locator(".tile img")).to_have_count(1)
    page.locator(".tile").first.click()
    for number in "23451":
        page.keyboard.press(number)
        expect(page.locator("#viewer")).to_contain_text("No picture")
    expect(page.locator("#stage .outline")).to_have_count(2)


def test_five_thousand_instances_are_drawn_only_as_needed(show, result):
    stamps = result.patterns[1]
    patterns = (replace(stamps, instances=stamps.instances * 1000), *[stamps] * 1500)
    page = show(replace(result, patterns=patterns, links=()))
    expect(page.locator(".lead")).to_contain_text("5,000 instances")
    assert page.locator(".tile").count() < 200
    page.get_by_text("1,984 more").click()
    expect(page.locator(".pattern").first.locator(".tile")).to_have_count(216)
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_contain_text("17 of 2,000")
    page.keyboard.press("Escape")
    page.locator("body > footer").scroll_into_view_if_needed()
    expect(page.locator(".pattern").nth(30)).to_be_attached()
