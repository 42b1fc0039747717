"""Pages and figures in PDF files and in collections, and under masks."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

import cvpattern
from archives import as_first_release, same, stored, write_figures
from cvpattern import Collection
from cvpattern.features.pictures import PixelCache
from cvpattern.layout import cutting
from cvpattern.reading import source_for
from scenes import box, clutter, grid, overlap, pattern_at

DOTS = 200 / 72  # a typeset page's pixels for each point


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def paper(path, pixels, strips=1, rotation=0, struck=False):
    """A page with a figure at 600 dpi, 72 points from the bottom left, and a rule."""
    document = pdfium.PdfDocument.new()
    page, bottom = document.new_page(400, 500), 72
    for strip in np.array_split(pixels, strips)[::-1]:
        image = pdfium.PdfImage.new(document)
        image.set_bitmap(pdfium.PdfBitmap.from_pil(Image.fromarray(strip).convert("RGB")))
        width, height = 0.12 * strip.shape[1], 0.12 * len(strip)
        image.set_matrix(pdfium.PdfMatrix().scale(width, height).translate(72, bottom))
        page.insert_obj(image)
        bottom += height
    for y in (400, *range(74, 130, 4)) if struck else (400,):
        bar = pdfium.raw.FPDFPageObj_CreateNewRect(60, y, 200, 3)
        pdfium.raw.FPDFPath_SetDrawMode(bar, pdfium.raw.FPDF_FILLMODE_WINDING, False)
        pdfium.raw.FPDFPage_InsertObject(page, bar)
    page.gen_content()
    page.set_rotation(rotation)
    document.save(path)
    document.close()


@pytest.mark.parametrize("how", [{}, {"strips": 7}, {"struck": True}, {"rotation": 90}])
def test_a_figure_in_a_pdf_is_searched_at_its_own_resolution(how):
    (one, here), (other, there) = (
        grid([clutter(seed, 130, 120) for seed in seeds], 2)
        for seeds in ((1, 2, 3, 4), (5, 6, 7, 2))
    )
    paper("a.pdf", one)
    paper("b.pdf", other, **how)
    first, second = (
        0.12 * (corners + 0.5) + (72, 428 - 0.12 * len(one)) for corners in (here[1], there[3])
    )
    if "rotation" in how:
        second = np.column_stack([500 - second[:, 1], second[:, 0]])
    result = cvpattern.discover(["a.pdf", "b.pdf"])
    assert pattern_at(result, [(0, DOTS * first), (1, DOTS * second)], 0.85).score > 200


def test_a_report_shows_a_figure_in_a_pdf_at_its_own_resolution():
    paper("a.pdf", grid([clutter(seed, 130, 120) for seed in (1, 2, 3, 1)], 2)[0])
    report = cvpattern.discover("a.pdf").report("report")
    widths = [cv2.imread(str(each)).shape[1] for each in report.parent.rglob("*crop*.jpg")]
    assert min(widths) >= 125


def test_a_photograph_that_is_cut_into_strips_is_one_picture():
    paper("a.pdf", clutter(1, 300, 280), strips=5)
    (found,) = source_for("a.pdf").embedded(lambda size: size)
    assert np.corrcoef(found.pixels[..., 0].ravel(), clutter(1, 300, 280).ravel())[0, 1] > 0.97


@pytest.mark.parametrize("width", [251, 277, 300])
def test_an_image_in_a_pdf_is_not_resampled(width):
    picture = clutter(1, width, 283)
    paper("a.pdf", picture)
    (found,) = source_for("a.pdf").embedded(lambda size: size)
    assert np.array_equal(found.pixels[..., 0], picture)


def test_a_collection_gives_what_discover_gives():
    places = write_figures(Path("figures"))
    Collection("a.cvp").add("figures")
    result = cvpattern.discover("a.cvp")
    pattern_at(result, places, 0.9)
    assert same(result, cvpattern.discover("figures"))


def test_pictures_that_have_left_the_cache_are_cut_again(monkeypatch):
    write_figures(Path("figures"))
    expected = cvpattern.discover("figures")
    monkeypatch.setattr(PixelCache.__init__, "__defaults__", (1,))
    assert same(cvpattern.discover("figures"), expected)


def test_a_search_finds_a_panel_in_its_own_figure_and_in_others():
    (_, asked), *others = write_figures(Path("figures"))
    collection = Collection("a.cvp")
    collection.add("figures")
    result = collection.search("figures/0.png", box=(*(asked[0] + 0.5), 160, 140))
    found = sorted(result.patterns[0].instances[1:], key=lambda each: each.image)
    assert [each.image for each in found] == [0, 1]
    assert all(overlap(i.polygon, p) > 0.85 for i, (_, p) in zip(found, others, strict=True))


def test_a_collection_of_the_first_release_finds_panels_without_its_files(monkeypatch):
    places = write_figures(Path("figures"))
    with monkeypatch.context() as patch:
        patch.setattr(cutting, "find_grounds", lambda pixels: [])
        Collection("old.cvp").add("figures")
    as_first_release("old.cvp")
    shutil.move("figures", "away")
    collection = Collection("old.cvp")
    collection.add({"new": clutter(1, 160, 140)})
    with pytest.warns(UserWarning, match="missing"):
        pattern_at(collection.discover(), [*places, (3, box(0, 0, 160, 140))], 0.9)
    shutil.move("away", "figures")
    collection.remove("new")
    assert not collection.add("figures").added
    assert same(collection.discover(rebuild=True), cvpattern.discover("figures"))


def test_what_a_mask_hides_in_a_panel_leaves_no_trace():
    mask = np.ones((352, 564), bool)
    mask[50:90, 60:150] = False
    for seed in (1, 2):
        figure, corners = grid([clutter(n % 5, 160, 140) for n in range(6)], 3)
        figure[~mask] = clutter(10 + seed, 90, 40).ravel()
        collection = Collection(f"{seed}.cvp")
        collection.add({"figure": figure}, masks=mask)
        pattern_at(collection.discover(), [(0, corners[0]), (0, corners[5])], 0.6)
    assert stored("1.cvp") == stored("2.cvp")
