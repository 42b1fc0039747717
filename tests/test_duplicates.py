"""The relations between whole files."""

import io
import shutil
from itertools import permutations

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

import cvpattern
from cvpattern.corpus import seeing
from cvpattern.relations import clusters, signatures
from cvpattern.relations.subjects import SIDE, glimpse_of_working
from cvpattern.results.saving import to_json
from scenes import chart, clutter, lettered, noisy, paste, scenes_with, text_page

both_methods = pytest.mark.parametrize("method", ["verified", "whole-image"])


def photo(seed, width=320, height=240):
    tint = np.random.default_rng(seed).uniform(0.55, 1, (4, 4, 3))
    colours = clutter(seed, width, height)[..., None] * cv2.resize(tint, (width, height))
    return Image.fromarray(colours.astype(np.uint8))


def compressed(image, quality=70):
    content = io.BytesIO()
    image.save(content, "JPEG", quality=quality)
    return Image.open(content)


def flag(*colours):
    return Image.fromarray(np.uint8([colours])).resize((300, 200), Image.Resampling.NEAREST)


def relations(result):
    return [image.match and image.match.relation for image in result.images]


def groups(result):
    return [image.group for image in result.images]


def duplicates(result):
    return [(each.images, each.keep) for each in result.duplicates]


PHOTO = photo(1)
SMALLER = PHOTO.resize((256, 192))
COPIES = {
    "resized": PHOTO.resize((100, 75)),
    "stretched": PHOTO.resize((200, 200)),
    "flipped": ImageOps.mirror(SMALLER),
    "turned": SMALLER.transpose(Image.Transpose.ROTATE_90),
    "grey": PHOTO.convert("L"),
    "one channel": PHOTO.getchannel("B"),
    "brighter": ImageEnhance.Brightness(SMALLER).enhance(1.4),
    "bordered": ImageOps.expand(PHOTO, (0, 40), "black"),
    "framed": ImageOps.expand(PHOTO, 8, "white"),
    "trimmed": PHOTO.crop((24, 16, 320, 240)),
}


@both_methods
@pytest.mark.parametrize("change", COPIES)
def test_a_copy_is_a_duplicate_and_its_original_is_kept(change, method):
    result = cvpattern.discover([compressed(COPIES[change], 90), photo(2), PHOTO], method=method)
    assert relations(result) == ["duplicate", None, "duplicate"]
    assert duplicates(result) == [((0, 2), 2)]
    assert groups(result) == [0, 1, 0]


def test_an_enlargement_yields_to_its_original():
    original = Image.fromarray(noisy(np.asarray(PHOTO), 1, 4))
    result = cvpattern.discover([original.resize((640, 480)), original], method="whole-image")
    assert duplicates(result) == [((0, 1), 1)]


@both_methods
def test_the_least_compressed_file_is_kept_and_no_link_to_it(tmp_path, method):
    PHOTO.save(tmp_path / "b.jpg", quality=60)
    PHOTO.save(tmp_path / "c-best.jpg", quality=95)
    (tmp_path / "a.jpg").symlink_to("c-best.jpg")
    result = cvpattern.discover(tmp_path, method=method)
    assert duplicates(result) == [((0, 1, 2), 2)]
    assert relations(result) == ["identical", "duplicate", "identical"]


@both_methods
def test_equal_pixels_in_other_bytes_are_identical(tmp_path, method):
    for name in ("a.png", "b.bmp"):
        PHOTO.save(tmp_path / name)
    result = cvpattern.discover(tmp_path, method=method)
    assert [image.match.overlap for image in result.images] == [1, 1]
    assert relations(result) == ["identical"] * 2
    assert {link.covered for link in result.links} == ({(1, 1)} if method == "verified" else set())


def test_identical_copies_of_a_larger_original_are_each_other_s_match(tmp_path):
    for name, image in (("a.png", PHOTO), ("b.png", SMALLER), ("c.bmp", SMALLER)):
        image.save(tmp_path / name)
    assert relations(cvpattern.discover(tmp_path)) == ["duplicate", "identical", "identical"]


@both_methods
def test_plain_images_must_agree_in_colour(method):
    white, red, green = (255, 255, 255), (200, 30, 30), (30, 117, 30)  # the last two equally dark
    first = flag(red, white, red)
    images = [first, flag(green, white, green), compressed(first.resize((150, 100))), first.copy()]
    result = cvpattern.discover(images, method=method)
    assert duplicates(result) == [((0, 2, 3), 0)]
    assert groups(result) == [0, 1, 0, 0]


def test_a_recoloured_photo_is_edited():
    result = cvpattern.discover([PHOTO, Image.merge("RGB", PHOTO.split()[::-1])])
    assert relations(result) == ["edited"] * 2


def test_an_edit_is_no_duplicate_and_is_located():
    edited = np.array(PHOTO)
    edited[150:170, 200:230] = 255
    images = [PHOTO, compressed(Image.fromarray(edited[:, ::-1]))]
    result = cvpattern.discover(images)
    assert (relations(result), groups(result), result.duplicates) == (["edited"] * 2, [0, 0], ())
    for image, left in zip(result.images, (200, 90), strict=True):
        (box,) = image.match.changes
        assert box == pytest.approx((left, 150, 30, 20), abs=16)
    assert relations(cvpattern.discover(images, method="whole-image")) == [None, None]


@both_methods
def test_one_other_digit_on_a_page_is_an_edit(method):
    first, second = (
        lettered(text_page(1), total, (480, 850), 14, 0) for total in ("23.10", "23.70")
    )
    result = cvpattern.discover([first, second, compressed(Image.fromarray(first))], method=method)
    assert [each.images for each in result.duplicates] == [(0, 2)]


@pytest.fixture(scope="module")
def scan():
    page = text_page(1, (2480, 3508), 42)
    page[3200:] = 240
    return page


def test_a_digit_in_the_fine_print_of_a_large_scan_is_an_edit(scan):
    pages = [Image.fromarray(scan.copy()) for _ in range(2)]
    for page, total in zip(pages, ("13.50", "13.60"), strict=True):
        ImageDraw.Draw(page).text((400, 3300), total, 20, ImageFont.load_default(25))
    assert relations(cvpattern.discover([pages[0], compressed(pages[1], 80)])) == ["edited"] * 2


@pytest.mark.parametrize("size", [(992, 1403), (2300, 3600)])
def test_a_page_of_type_at_another_size_is_a_duplicate(scan, size):
    resized = Image.fromarray(scan).resize(size, Image.Resampling.BICUBIC)
    assert relations(cvpattern.discover([scan, compressed(resized)])) == ["duplicate"] * 2


def test_pages_that_did_not_match_are_not_compared_but_a_small_copy_is(monkeypatch):
    compared, compare = [], clusters.compare
    monkeypatch.setattr(clusters, "compare", lambda *e: compared.append(e) or compare(*e))
    pages = [text_page(seed, (1240, 1754), 22) for seed in range(4)]
    assert (cvpattern.discover(pages).duplicates, compared) == ((), [])
    result = cvpattern.discover([*pages, Image.fromarray(pages[0]).resize((372, 526))])
    assert [each.images for each in result.duplicates] == [(0, 4)]


def test_crops_overlaps_objects_and_marks():
    scene, (things, _) = clutter(3, 480, 240), scenes_with(clutter(4, 100, 120), 2, 5)
    images = [PHOTO, PHOTO.crop((60, 40, 260, 190)), scene[:, :300], scene[:, 180:], *things]
    result = cvpattern.discover([*images, chart(1), chart(2)])
    assert relations(result) == [r for r in ("crop", "overlap", "object", "mark") for _ in "ab"]
    assert groups(result) == [0, 0, 1, 1, 2, 3, 4, 5]
    shares = [image.match.overlap for image in result.images[:4]]
    assert shares == pytest.approx([0.39, 1, 0.4, 0.4], abs=0.01)


def test_a_logo_s_own_file_does_not_join_the_photos_that_bear_it():
    logo = clutter(4, 80, 80)
    result = cvpattern.discover([logo, *scenes_with(logo, 3, 5)[0]])
    assert (relations(result), groups(result)) == (["object"] * 4, [0, 1, 2, 3])


def test_a_mark_is_no_match_between_sets():
    scenes = [clutter(seed) for seed in range(10, 14)]
    for scene in scenes:
        paste(scene, clutter(4, 90, 60), (260, 200))
    result = cvpattern.discover(scenes[:2], against=[*scenes[2:], noisy(scenes[0], 1)])
    assert relations(result)[:2] == ["duplicate", "mark"]
    assert result.status == {0: "matched", 1: "unmatched"}


def test_letters_that_two_captions_share_are_text():
    def captioned(text, at):
        image = clutter(1, 480, 360)
        for grey, thickness in ((0, 9), (255, 4)):
            cv2.putText(
                image, text, at, cv2.FONT_HERSHEY_SIMPLEX, 1.3, grey, thickness, cv2.LINE_AA
            )
        return image

    result = cvpattern.discover([captioned("WORKS", (20, 50)), captioned("WORKS", (300, 330))])
    assert relations(result) == ["edited"] * 2
    assert sum(pattern.kind == "object" for pattern in result.patterns) == 1


@both_methods
def test_the_partner_is_in_the_other_set(method):
    result = cvpattern.discover([PHOTO, PHOTO, photo(2), photo(2)], against=SMALLER, method=method)
    assert [image.match and image.match.image for image in result.images] == [4, 4, None, None, 0]
    assert groups(result) == [0, 0, 1, 1, 0]
    assert result.status == {0: "matched", 1: "matched", 2: "unmatched", 3: "unmatched"}


def test_a_slow_pan_is_one_group_but_not_one_picture():
    scene = clutter(3, 440, 200)
    result = cvpattern.discover([scene[:, x : x + 280] for x in range(0, 160, 16)])
    assert set(groups(result)) == {0}
    assert all(np.ptp(each.images) <= 2 for each in result.duplicates)


@both_methods
def test_files_are_duplicates_only_if_all_their_pages_are(tmp_path, method):
    for name, last in (("a", photo(2)), ("b", photo(3)), ("c", compressed(photo(2), 90))):
        PHOTO.save(tmp_path / f"{name}.tif", save_all=True, append_images=[last.copy()])
    result = cvpattern.discover(tmp_path, method=method)
    assert [each.images for each in result.duplicates] == [(0, 4), (1, 5)]
    assert len({result.images[each.keep].path for each in result.duplicates}) == 1
    assert relations(result)[2:4] == ["overlap", None]
    assert set(groups(result)) == {0}


@both_methods
def test_what_a_mask_hides_is_no_difference(method):
    edited, mask = np.array(PHOTO), np.ones((240, 320), bool)
    edited[210:230, 20:100], mask[200:] = 255, False
    result = cvpattern.discover([PHOTO, edited], masks=mask, method=method)
    assert relations(result) == ["duplicate"] * 2


def test_exact_copies_are_read_once_and_all_show_the_pattern(tmp_path, monkeypatch):
    read, picture_of = [], seeing.picture_of
    monkeypatch.setattr(seeing, "picture_of", lambda *a: read.append(a) or picture_of(*a))
    PHOTO.save(tmp_path / "0.png")
    for number in range(1, 200):
        shutil.copy(tmp_path / "0.png", tmp_path / f"{number}.png")
    result = cvpattern.discover(tmp_path)
    assert len(read) == 1
    assert [len(pattern.instances) for pattern in result.patterns] == [200]
    assert {end for link in result.links for end in link.instances} == set(range(200))
    assert len(result.links) == 199
    assert duplicates(result) == [(tuple(range(200)), 0)]


def test_copies_that_crowd_each_other_s_neighbours_are_one_group():
    families = [PHOTO, ImageOps.mirror(COPIES["trimmed"]), COPIES["resized"]]
    images = [noisy(np.asarray(each), seed, 1) for each in families for seed in range(9)]
    assert [len(e.images) for e in cvpattern.discover(images, method="whole-image").duplicates] == [
        27
    ]


def test_a_duplicate_is_found_among_the_frames_of_a_static_camera():
    frames = [clutter(1) for _ in range(12)]
    for number, frame in enumerate(frames):
        paste(frame, clutter(2, 60, 60), (50 + 18 * number, 120))
    frames = [noisy(frame, number) for number, frame in enumerate(frames)]
    result = cvpattern.discover([*frames, compressed(Image.fromarray(frames[5]))])
    assert [each.images for each in result.duplicates] == [(5, 12)]
    assert len(set(groups(result))) == 1


def test_order_and_threads_change_no_answer():
    images = {"a": PHOTO, "b": SMALLER, "c": PHOTO.crop((60, 40, 260, 190))}
    answers = set()
    for threads, names in enumerate(permutations(images), 1):
        result = cvpattern.discover({name: images[name] for name in names}, threads=threads)
        found = {(e.path, names[e.match.image], e.match.overlap) for e in result.images}
        answers.add((frozenset(found), names[result.duplicates[0].keep]))
    assert len(answers) == 1


def test_a_collection_gives_the_same_answer_also_without_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for name, image in enumerate([PHOTO, SMALLER, PHOTO.crop((60, 40, 260, 190)), photo(2)]):
        image.save(f"in/{name}.png")
    collection = cvpattern.Collection("a.cvp")
    collection.add("in")
    fresh = cvpattern.discover("in")
    assert to_json(collection.discover()) == to_json(fresh)
    assert collection.discover(method="whole-image").duplicates == fresh.duplicates
    shutil.rmtree("in")
    with pytest.warns(UserWarning, match="missing"):
        without = collection.discover()
    assert (relations(without), duplicates(without)) == (relations(fresh), [((0, 1), 0)])


def test_whole_image_says_what_it_did_not_look_for_and_needs_pixels():
    assert "were not looked for" in cvpattern.discover([PHOTO], method="whole-image").summary()
    with pytest.raises(ValueError, match="compares pixels"):
        cvpattern.discover([cvpattern.extract(PHOTO)], method="whole-image")


def test_a_turned_view_is_the_signature_of_the_turned_thumbnail():
    thumbnail = clutter(1)[:SIDE, :SIDE]
    turned = [
        np.rot90(each, turns).ravel() for each in (thumbnail, thumbnail.T) for turns in range(4)
    ]
    slow = signatures.signatures(np.array(turned), 1)[0].astype(int)
    quick = signatures.signatures(thumbnail.reshape(1, -1), 1, range(8))[:, 0]
    assert np.abs(slow[:, None] - quick).max(axis=2).min(axis=1).max() <= 1


def test_unrelated_images_give_no_guess():
    glimpses = {n: glimpse_of_working(clutter(n, 96, 72), (96, 72)) for n in range(60)}
    assert signatures.guesses(glimpses, [set(glimpses)], 1) == []
