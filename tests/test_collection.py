"""Adding, removing and discovering in a collection."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cvpattern
from archives import ART, Stages, same, sizes, write_scenes
from cvpattern import Collection
from cvpattern.collection import StaleCollectionWarning, adding, recalling
from cvpattern.verified import votes
from scenes import clutter, scenes_with

FIXTURE = Path(__file__).parent / "data" / "collection-v1.cvp"


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return list(write_scenes(Path("scans"), 6))


@pytest.fixture
def collection():
    with Collection("a.cvp") as made:
        made.add("scans")
        yield made


@pytest.fixture
def extracted(monkeypatch):
    """The names of the images whose features are extracted from now on."""
    names, extract = [], adding.extract_content
    monkeypatch.setattr(
        adding, "extract_content", lambda s, *rest: names.append(s.name) or extract(s, *rest)
    )
    return names


@pytest.mark.parametrize(
    "options", [{}, {"mirror": False, "within_image": True}, {"method": "yuan"}], ids=str
)
def test_a_first_discovery_is_a_fresh_run(collection, scans, options):
    shutil.copy(scans[0], "scans/0-00 copy.png")
    collection.add("scans")
    fresh = cvpattern.discover("scans", **options)
    assert fresh.patterns
    assert same(collection.discover(**options), fresh)
    assert same(cvpattern.discover("a.cvp", **options), fresh)


def test_an_unchanged_collection_does_no_work_twice(collection, extracted):
    first, stages, before = collection.discover(), Stages(), Path("a.cvp").read_bytes()
    assert len(collection.add("scans").unchanged) == 6
    assert same(Collection("a.cvp").discover(progress=stages), first)
    assert not any(stages.values())
    assert not extracted
    assert Path("a.cvp").read_bytes() == before


def test_only_new_images_are_read_and_searched(collection, extracted, monkeypatch):
    collection.discover()
    queries, propose = [], votes.propose
    monkeypatch.setattr(
        votes, "propose", lambda v, q, *rest: queries.extend(q) or propose(v, q, *rest)
    )
    [new] = write_scenes(Path("scans"), 1, seed=1)
    new = new.rename("scans/0-02b.png")
    assert collection.add("scans").added == (str(new),)
    assert sizes(collection.discover()) == [7]
    assert (extracted, len(queries)) == ([str(new)], 1)
    assert same(collection.discover(rebuild=True), cvpattern.discover("scans"))


def test_a_collection_that_has_outgrown_its_partition_starts_afresh(collection):
    collection.discover()
    write_scenes(Path("scans"), 6, seed=1)
    collection.add("scans")
    assert same(collection.discover(), cvpattern.discover("scans"))


def test_removing_the_images_that_tied_the_others_loses_no_instance(monkeypatch):
    monkeypatch.setattr(recalling, "DRIFT", 0.99)
    write_scenes(Path("scans"), 10, seed=1)
    collection = Collection("a.cvp")
    collection.add("scans")
    result = collection.discover()
    instances = result.patterns[0].instances
    ties = {each for link in result.links if 15 in link.instances for each in link.instances} - {15}
    gone = collection.remove([result.images[instances[each].image].path for each in ties])
    assert len(gone) == len(ties) < 15
    assert sizes(collection.discover()) == [16 - len(ties)]


def test_remove_takes_folders_and_is_all_or_nothing(collection, scans):
    write_scenes(Path("scans2"), 2, seed=1)
    collection.add("scans2")
    for wrong in ("scan", ""):
        with pytest.raises(ValueError, match=f"no image at {wrong!r}"):
            collection.remove([scans[0], wrong])
    assert collection.remove("scans") == list(map(str, scans))
    assert same(collection.discover(), cvpattern.discover("scans2"))
    assert all(path.exists() for path in scans)


def test_a_change_is_seen_even_with_the_same_size_and_time(extracted):
    Image.fromarray(clutter(1)).save("a.bmp")
    collection, before = Collection("a.cvp"), Path("a.bmp").stat()
    collection.add("a.bmp")
    Image.fromarray(clutter(2)).save("a.bmp")
    os.utime("a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.warns(StaleCollectionWarning, match="has changed"):
        collection.discover()
    assert collection.add("a.bmp").changed == ("a.bmp",)
    os.utime("a.bmp")
    assert collection.add("./a.bmp").unchanged == ("./a.bmp",)
    assert (len(collection), len(extracted)) == (1, 2)


def test_moved_and_swapped_files_are_not_read_again(collection, scans, extracted):
    scans[0].rename("scans/z.png")
    scans[1].rename("spare"), scans[2].rename(scans[1]), Path("spare").rename(scans[2])
    changes = collection.add("scans")
    assert changes.moved == ((str(scans[0]), "scans/z.png"),)
    assert (len(changes.changed), changes.missing, extracted) == (2, (), [])
    assert same(collection.discover(), cvpattern.discover("scans"))


def test_missing_files_are_reported_and_still_searched(collection, scans):
    fresh = cvpattern.discover("scans")
    scans[0].unlink()
    assert list(collection.add("scans").missing) == collection.missing == [str(scans[0])]
    with pytest.warns(StaleCollectionWarning, match="is missing for 1 image"):
        assert same(collection.discover(), fresh)
    assert collection.prune() == [str(scans[0])]
    assert sizes(collection.discover()) == [5]


@pytest.mark.parametrize("moved", [["a.cvp"], ["a.cvp", "scans"]])
def test_it_can_be_moved_with_or_without_its_images(collection, moved, extracted):
    Path("new").mkdir()
    for name in moved:
        shutil.move(name, "new")
    folder = "new/scans" if "scans" in moved else "scans"
    collection = Collection("new/a.cvp")
    result = collection.discover()
    assert same(result, cvpattern.discover(folder))
    assert result.patterns[0].instances[0].crop().size
    assert len(collection.add(folder).unchanged) == len(collection) == 6
    assert not extracted


def test_unreadable_files_are_listed_as_in_a_fresh_run(collection, scans):
    good = scans[1].read_bytes()
    scans[1].write_bytes(good[:500])
    Path("scans/empty.jpg").touch()
    with pytest.raises(cvpattern.UnreadableImageError):
        collection.add("scans", strict=True)
    with pytest.warns(cvpattern.SkippedImageWarning):
        changes = collection.add("scans")
    with pytest.warns(cvpattern.SkippedImageWarning):
        assert same(collection.discover(), cvpattern.discover("scans"))
    assert (len(changes.skipped), len(collection)) == (2, 5)
    scans[1].write_bytes(good)
    Path("scans/empty.jpg").unlink()
    assert collection.add("scans").added == (str(scans[1]),)
    assert same(collection.discover(rebuild=True), cvpattern.discover("scans"))


def test_pages_come_and_go_with_their_file(scans):
    first, *rest = (Image.open(path).convert("L") for path in scans[:3])
    collection = Collection("a.cvp")
    for pages in (2, 3, 1, 2):
        first.save("book.tif", save_all=True, append_images=rest[: pages - 1])
        collection.add("book.tif")
        assert same(collection.discover(rebuild=True), cvpattern.discover("book.tif"))


def test_images_in_memory_keep_their_names():
    scenes, _ = scenes_with(ART, 3)
    collection = Collection("a.cvp")
    collection.add(scenes[0]), collection.add(scenes[1]), collection.add(scenes[1])
    assert collection.add({"'); --": Image.fromarray(clutter(1))}).added == ("'); --",)
    assert collection.add({"'); --": scenes[2]}).changed == ("'); --",)
    assert sizes(collection.discover()) == [3]
    assert collection.remove("'); --") == ["'); --"]
    with pytest.raises(TypeError, match="not Features"):
        collection.add(cvpattern.extract(scenes[0]))


def test_details_are_never_mixed(scans):
    Collection("a.cvp", detail="fast").add(scans[:3])
    collection = Collection("a.cvp")
    for call in (
        lambda: Collection("a.cvp", detail="fine"),
        lambda: collection.add("scans", detail="default"),
        lambda: collection.discover(detail="fine"),
        lambda: cvpattern.discover("scans", against=collection, detail="fine"),
    ):
        with pytest.raises(ValueError, match="indexed with detail='fast'"):
            call()
    collection.add("scans")
    assert same(collection.discover(), cvpattern.discover("scans", detail="fast"))


def test_masks_are_remembered_and_never_dropped_silently(collection):
    mask = np.full((200, 240), 255, np.uint8)
    mask[:, :101] = 0
    assert len(collection.add("scans", masks=mask).changed) == 6
    for options in ({}, {"method": "yuan"}):
        fresh = cvpattern.discover("scans", masks=mask, **options)
        assert same(collection.discover(**options), fresh)
    with pytest.raises(ValueError, match="give the masks again"):
        collection.add("scans")
    with pytest.raises(ValueError, match="set when its images are added"):
        collection.discover(masks=mask)
    assert len(collection.add("scans", masks=mask).unchanged) == 6
    assert len(collection.add("scans", masks={}).changed) == 6


@pytest.mark.filterwarnings("ignore:the two sets have 1 image in common")
def test_against_takes_a_collection_on_either_side(collection, scans):
    inputs = [*write_scenes(Path("new"), 2, seed=1), scans[0]]
    fresh = cvpattern.discover(inputs, against="scans")
    assert set(fresh.status.values()) == {"matched"}
    assert same(cvpattern.discover(inputs, against=collection), fresh)
    assert same(cvpattern.discover(inputs, against="a.cvp"), fresh)
    assert same(collection.discover(against="new"), cvpattern.discover("scans", against="new"))


def test_wrong_calls_name_their_cause(collection):
    with pytest.raises(ValueError, match="must be the only input"):
        cvpattern.discover(["a.cvp", "scans"])
    with pytest.raises(ValueError, match="rebuild is for collections"):
        cvpattern.discover("scans", rebuild=True)
    with pytest.raises(ValueError, match="holds no image"):
        Collection("b.cvp").discover()
    with pytest.raises(FileNotFoundError):
        Collection("c.cvp", create=False)
    collection.close()
    with pytest.raises(ValueError, match="is closed"):
        collection.discover()


def test_a_version_1_collection_can_be_used(scans):
    shutil.move("scans", "elsewhere")
    collection = Collection(shutil.copy(FIXTURE, "old.cvp"), create=False)
    assert collection.images == list(map(str, scans[:3]))
    with pytest.warns(StaleCollectionWarning):
        assert sizes(collection.discover()) + sizes(collection.search(ART)) == [3, 4]
    collection.add(list(write_scenes(Path("new"), 2, seed=1)))
    collection.prune()
    assert sizes(collection.discover()) == [2]
