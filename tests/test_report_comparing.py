"""The closer look at two instances, in headless Chromium."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from browsing import pixels, press
from cvpattern import Instance, Pattern, Result
from cvpattern.report import pictures
from planted_results import mapped, planted, saved
from scenes import box

pytest_plugins = ["browsing"]


@pytest.fixture
def result(tmp_path):
    return planted(tmp_path / "photos")


@pytest.fixture
def edited(show, result):
    """The page, comparing the first instance with a faint negative that has a dark spot."""
    path = Path(result.images[3].path)
    negative = 220 - np.array(Image.open(path)) // 2
    negative[100:112, 160:172] = 0
    saved(path, negative)
    *others, last = result.patterns[0].instances
    pattern = Pattern(score=1, instances=(*others, replace(last, inverted=True)))
    page = show(replace(result, patterns=(pattern,), links=()))
    press(page, "j Enter 2")
    page.select_option("#second", "photo3.png, inverted")
    page.locator("#stage").focus()
    return page


def crop_shown(page):
    return pixels(page.locator("#stage image").first)


def at_the_spot(shown):
    return shown[int(0.48 * shown.shape[0]), int(0.49 * shown.shape[1])]


def view_boxes(page):
    boxes = page.locator("#stage .scene").evaluate_all("(s) => s.map((e) => e.viewBox.baseVal.x)")
    widths = page.locator("#stage .scene").evaluate_all(
        "(s) => s.map((e) => e.viewBox.baseVal.width)"
    )
    return list(zip(boxes, widths, strict=True))


def test_blinking_alternates_and_can_be_stopped(show, result):
    page = show(result)
    press(page, "j Enter 3")
    for name in ("photo1.png", "photo0.png"):
        page.locator(".tag:visible", has_text=name).wait_for()
    page.get_by_label("Keep blinking").uncheck()
    before = page.locator(".tag:visible").inner_text()
    page.get_by_text("Flip", exact=True).click()
    assert page.locator(".tag:visible").inner_text() != before


def test_difference_is_dark_but_for_an_edit_even_in_a_faint_negative(edited):
    press(edited, "5")
    shown = crop_shown(edited)
    assert np.median(shown) < 10
    assert at_the_spot(shown).min() > 60
    edited.get_by_label("Even out").uncheck()
    assert np.median(crop_shown(edited)) > np.median(shown) + 5


def test_false_colour_is_grey_but_for_an_edit(edited):
    press(edited, "7")
    shown = crop_shown(edited)
    red, green, blue = at_the_spot(shown)
    assert np.median(np.ptp(shown, axis=2)) < 10 < np.median(shown)
    assert green > max(red, blue) + 60


def test_tones_change_what_is_shown(edited):
    plain = crop_shown(edited)[9:-9, 9:-9] / 255
    for control, value, expected in [
        ("#gamma", "1", np.sqrt(plain)),
        ("#contrast", "0.8", (plain - 0.5) * 2**0.8 + 0.5),
        ("#brightness", "0.2", plain + 0.2),
        ("#invert", None, 1 - plain),
    ]:
        edited.fill(control, value) if value else press(edited, "i")
        assert abs(crop_shown(edited)[9:-9, 9:-9] / 255 - expected.clip(0, 1)).mean() < 0.01
        edited.click("#plain")


def test_both_sides_zoom_and_pan_in_step(edited):
    page, [(start, whole), _] = edited, view_boxes(edited)
    image = page.locator("#stage image").last
    before = image.bounding_box()
    x, y = round(before["x"] + before["width"] / 4), round(before["y"] + before["height"] / 2)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -300)
    expect(page.locator("#magnification")).to_have_text("2×")
    # The point under the mouse stays there.
    assert view_boxes(page) == [pytest.approx((start + whole / 8, whole / 2), abs=0.3)] * 2
    page.mouse.down()
    page.mouse.move(x - before["width"] / 2, y, steps=3)
    page.mouse.up()
    panned = view_boxes(page)
    assert panned == [pytest.approx((start + 3 * whole / 8, whole / 2), abs=0.3)] * 2
    press(page, "3")
    assert view_boxes(page) == panned
    press(page, "Shift+ArrowLeft")
    assert view_boxes(page)[0][0] < panned[0][0]
    press(page, "f")
    assert view_boxes(page) == [(start, whole)] * 2


def turned(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


POSES = {
    "at the same size and angle": np.eye(2),
    "turned 180°, stretched 1.3 times vertically": np.diag([-1, -1.3]),
    "turned 90° clockwise, stretched 1.5 times horizontally": np.diag([1.5, 1]) @ turned(90),
    "turned 30° anticlockwise, reduced to 50%": turned(-30) / 2,
    "mirrored left to right, enlarged 2 times": np.diag([-2, 2]),
    "flipped top to bottom, squeezed to 80% vertically": np.diag([1, -0.8]),
    "mirrored left to right, turned 10° clockwise": turned(10) @ np.diag([-1, 1]),
}


def test_how_one_lies_on_the_other_is_put_in_words(show, result):
    outline, instances = box(-20, -30, 40, 60), []
    for linear in [np.eye(2), *POSES.values()]:
        transform = np.vstack([np.column_stack([linear, (160, 120)]), (0, 0, 1)])
        polygon = mapped(transform, outline)
        transform = transform @ np.array([[1, 0, -160], [0, 1, -120], [0, 0, 1]])
        instances.append(Instance(image=0, polygon=polygon, points=polygon, transform=transform))
    page = show(replace(result, patterns=(Pattern(score=1, instances=tuple(instances)),), links=()))
    press(page, "j Enter 2")
    for words in POSES:
        expect(page.locator("#caption p").first).to_have_text(f"2 is 1 {words}.")
        press(page, "ArrowRight")


@pytest.mark.parametrize("room", [500e6, 2e6])
def test_crops_are_at_full_resolution_or_say_that_they_are_not(show, tmp_path, monkeypatch, room):
    monkeypatch.setattr(pictures, "_CROP_PIXELS_IN_ALL", room)
    lines = np.zeros((900, 2400, 3), np.uint8)
    lines[:, ::2] = 255
    outline = box(100, 100, 2000, 600)
    instance = Instance(image=0, polygon=outline, points=outline, transform=np.eye(3))
    pattern = Pattern(score=1, instances=(instance, instance))
    page = show(Result(images=(saved(tmp_path / "a.png", lines),), patterns=(pattern,), links=()))
    press(page, "j Enter 2")
    [folder] = tmp_path.glob("moved*")
    crop = np.asarray(Image.open(folder / page.locator("#stage image").first.get_attribute("href")))
    if room > 2e6:
        assert abs(crop.astype(int) - lines[100:700, 100:2100]).max() < 8
        expect(page.locator("#caption")).not_to_contain_text("Reduced")
    else:
        assert crop.shape[1] == 1024
        expect(page.locator("#caption")).to_contain_text("Reduced to 51%")
