"""The report in headless Chromium, opened from disk."""

from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from browsing import press
from cvpattern import Pattern, Skipped
from judged_results import entry, sketch, write_verdicts
from planted_results import planted, with_images

pytest_plugins = ["browsing"]
MODES = ["In image", "Side by side", "Blink", "Slider", "Difference", "Matches", "False colour"]


@pytest.fixture
def result(tmp_path):
    return planted(tmp_path / "photos")


def numbers(page):
    return "".join(page.locator(".pattern:visible .number").all_inner_texts())


def test_patterns_come_in_order_with_their_labels_and_pictures(show, result):
    page = show(result)
    expect(page.locator("h1")).to_have_text("2 patterns in 5 images")
    expect(page.locator("#list h2")).to_have_text(["Objects 1", "Overlays 1"])
    expect(page.locator(".pattern .count")).to_have_text(["×4", "×2"])
    expect(page.locator(".notice:visible")).to_have_count(0)
    page.locator(".pattern").first.click()
    expect(page.locator(".tile .badge")).to_have_text(["mirrored"])
    expect(page.locator("img")).to_have_count(6)
    page.wait_for_function("[...document.images].every((image) => image.naturalWidth > 0)")


def test_a_part_is_listed_under_its_host_unless_a_filter_hides_that(show, result):
    host, stamp = result.patterns
    glimpse = replace(stamp.instances[1], image=4, visible=0.3)
    part = replace(stamp, inside=(0,), instances=(stamp.instances[0], glimpse))
    page = show(replace(result, patterns=(host, part)))
    assert numbers(page) == "1"
    page.get_by_role("button", name="1 part").click()
    page.locator(".parts .pattern").click()
    expect(page.locator("#facts")).to_contain_text("inside Pattern 1")
    expect(page.locator(".tile .badge")).to_have_text(["30% visible"])
    press(page, "Escape")
    page.fill("#name", "other")
    expect(page.locator(".cell .number")).to_have_text(["2"])


def test_patterns_are_filtered_and_sorted(show, tmp_path):
    result = sketch(["a. b.", "a1 c1 d1", "b/ c/", "a2 d2", "c2 b2"])
    kinds = ["object", "object", "object", "text", "object"]
    patterns = (replace(p, kind=kinds[i], score=50 - i) for i, p in enumerate(result.patterns))
    result = replace(result, patterns=tuple(patterns))
    result = with_images(result, path=["x/a.png", "x/y/b.png", "z/c.png", "xy/d.png"])
    verdicts = [entry(result, 4, "dismissed"), entry(result, 1, "confirmed", "a note")]
    page = show(result.judged(write_verdicts(verdicts, tmp_path / "v.json")))
    expect(page.locator("#list h2")).to_have_text(["Objects 3", "Text 1", "Dismissed 1"])
    for control, value, expected in [
        ("sort", "count", "21345"),
        ("sort", "size", "23145"),
        ("kind", "text", "4"),
        ("verdict", "open", "134"),
        ("verdict", "dismissed", "5"),
        ("verdict", "noted", "2"),
        ("size", "0-2", ""),
        ("size", "2-20", "12345"),
        ("size", "20-100", ""),
        ("folder", "x/y/", "135"),
        ("folder", "xy/", "24"),
    ]:
        page.select_option(f"#{control}", value)
        assert numbers(page) == expected
        page.go_back()
        assert numbers(page) == "12345"


def test_a_search_lists_the_pattern_of_its_query_first(show):
    result = sketch(["a0 b0", "a1 b1"])
    patterns = (result.patterns[0], replace(result.patterns[1], score=99))
    assert numbers(show(replace(result, patterns=patterns, options={"query": "image"}))) == "12"


def test_every_view_has_a_link_and_back_works(show, result):
    page = show(result)
    page.select_option("#kind", "object")
    press(page, "Tab")
    page.locator(".pattern").click()
    press(page, "3 ArrowRight")
    link = page.url
    press(page, "Escape")
    page.go_back()
    expect(page.locator("#second option:checked")).to_have_text("photo2.png, mirrored")
    page.go_back()
    expect(page.locator("#second option:checked")).to_have_text("photo1.png")
    page.go_back()
    expect(page.locator("#modes [aria-pressed=true]")).to_have_text("All")
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator(".pattern")).to_be_focused()

    other = page.context.new_page()
    other.goto(link)
    expect(other.locator("#modes [aria-pressed=true]")).to_have_text("Blink")
    expect(other.locator("#second option:checked")).to_have_text("photo2.png, mirrored")
    expect(other.locator("#kind")).to_have_value("object")
    other.goto(link.split("index.html")[0] + "index.html#pattern=9&view=x&verdict=x&sort=x")
    expect(other.locator("#viewer")).to_be_hidden()
    assert numbers(other) == "12"


def test_everything_works_by_keyboard(show, result):
    page = show(result)
    press(page, "/ Enter ArrowDown")
    expect(page.locator(".pattern").last).to_be_focused()
    press(page, "ArrowLeft Enter Tab Enter")  # the first pattern, and its first instance
    expect(page.locator("#title")).to_contain_text("1 of 4")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#caption")).to_contain_text("90 × 120 px at (30, 50)")
    for number, mode in enumerate(MODES, start=1):
        page.keyboard.press(str(number))
        expect(page.locator("#modes [aria-pressed=true]")).to_have_text(mode)
    expect(page.locator("#second option:checked")).to_have_text("photo2.png, mirrored")
    page.keyboard.press("6")
    expect(page.locator(".match")).to_have_count(12)
    expect(page.locator("#caption")).to_contain_text("covering 50% and 25%")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#caption")).to_contain_text("No direct link")
    page.keyboard.press("4")
    page.get_by_label("Divider").press("Home")
    assert "--split: 0%" in page.locator(".split").get_attribute("style")
    page.keyboard.press("Escape")
    expect(page.locator(".pattern").first).to_be_focused()


def test_a_partial_instance_is_marked_out_in_its_crop(show, result):
    first, second, *_ = result.patterns[0].instances
    pattern = Pattern(score=1, instances=(first, replace(second, polygon=second.polygon[:3])))
    page = show(replace(result, patterns=(pattern,), links=()))
    page.locator(".pattern").click()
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
    expect(page.locator("#skipped li")).to_have_text(f"{name} <b>broken")
    expect(page.locator("#unmatchable li")).to_contain_text(name)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".pattern").first.click()
    expect(page.locator(".tile .caption")).to_contain_text([name, r"\udcff.png"])
    for number in "01234567":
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
    page.locator(".pattern").first.click()
    expect(page.locator(".tile img")).to_have_count(1)
    for number in "234571":
        page.keyboard.press(number)
        expect(page.locator("#viewer")).to_contain_text("No picture")
    expect(page.locator("#stage .outline")).to_have_count(2)


def test_five_thousand_instances_are_drawn_only_as_needed(show, result):
    stamps = result.patterns[1]
    patterns = (replace(stamps, instances=stamps.instances * 1000), *[stamps] * 1500)
    page = show(replace(result, patterns=patterns, links=()))
    expect(page.locator(".lead")).to_contain_text("5,000 instances")
    assert page.locator(".pattern").count() < 300
    in_sight = "(all) => all.filter((e) => e.getBoundingClientRect().bottom <= innerHeight).length"
    assert page.locator(".pattern").evaluate_all(in_sight) >= 30
    page.locator(".pattern").first.click()
    page.get_by_text("1,900 more").click()
    expect(page.locator(".tile")).to_have_count(200)
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_contain_text("101 of 2,000")
    page.keyboard.press("Escape")
    drawn = page.locator(".pattern").count()
    page.locator("body > footer").scroll_into_view_if_needed()
    expect(page.locator(".pattern").nth(drawn)).to_be_attached()
