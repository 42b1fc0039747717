"""The index in a collection's file: what it answers, reads, writes and forgets."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import cvpattern
from archives import ART, Stages, as_first_release, same, sizes, write_figures, write_scenes
from cvpattern import Collection
from cvpattern.collection import BadCollectionError, database, indexing, segments, store
from cvpattern.features.pictures import flattened
from cvpattern.runtime import Runner
from cvpattern.verified import routing, sides, votes
from cvpattern.verified.index import MemoryIndex
from scenes import clutter, paste, scenes_with

FILE = Path("a.cvp")
OTHER = clutter(901, 100, 84)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Enough features for many cells: 6 scenes with ART, and 30 with another thing."""
    folder = tmp_path_factory.mktemp("archive")
    write_scenes(folder, 6)
    write_scenes(folder, 30, seed=1, art=OTHER)
    return folder


@pytest.fixture(autouse=True)
def as_if_large(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in (segments, indexing):
        monkeypatch.setattr(module, "ROW", 500)
    monkeypatch.setattr(indexing, "_SORTED", 3000)
    monkeypatch.setattr(indexing, "STACK", 5000)
    monkeypatch.setattr(indexing, "_SMALL", 0)
    monkeypatch.setattr(database, "_CHECKED_WHOLE", 0)
    monkeypatch.setattr(sides, "_MANY", 0)


@pytest.fixture
def collection(archive):
    made = Collection(FILE)
    made.add(archive)
    return made


@pytest.fixture
def read(monkeypatch):
    """From now on: the images whose descriptors or pixels are read, and the bytes of postings."""
    seen = {"images": set(), "postings": 0}
    features, working, stretches = (
        store.StoredFeatures.read,
        store.Store.working,
        segments.stretches_of,
    )

    def counted(blob, spans):
        seen["postings"] += sum(stop - start for start, stop in spans)
        return stretches(blob, spans)

    monkeypatch.setattr(segments, "stretches_of", counted)
    monkeypatch.setattr(
        store.StoredFeatures, "read", lambda s, db: seen["images"].add(s._image) or features(s, db)
    )
    monkeypatch.setattr(
        store.Store, "working", lambda s, e, *n: seen["images"].add(e) or working(s, e, *n)
    )
    return seen


def sql(statement, *values):
    with closing(sqlite3.connect(FILE)) as db, db:
        return db.execute(statement, values).fetchall()


def outlines(result):
    instances = [each for pattern in result.patterns for each in pattern.instances]
    return [(result.images[each.image].path, each.polygon.tolist()) for each in instances]


def pictures_of(collection):
    return flattened(list(collection._corpus.snapshot().pictures.values()))[0]


def neighbours(index, pictures):
    def tables(near, isolation, variant):
        return np.hstack([near.image, near.feature, near.distance])

    blocks = index.search(pictures, range(len(pictures)), (0, 1), tables)
    return np.vstack([table for _, found in blocks for own in found for table in own])


def stored_index(collection, targets, threads=1):
    snapshot = collection._corpus.snapshot()
    return indexing.stored_index(snapshot, pictures_of(collection), targets, Runner(threads))


@pytest.mark.parametrize("places", [1, 3, 8])
def test_shards_and_the_file_answer_as_an_index_in_memory(collection, monkeypatch, places):
    monkeypatch.setattr(routing, "_BLOCK", (9000, 9000))
    pictures, runner = pictures_of(collection), Runner(2)
    every, hidden = range(len(pictures)), [(3, np.arange(400)), (20, np.arange(200, 700))]
    plain = MemoryIndex(pictures, every, runner)
    expected, behind = neighbours(plain, pictures), neighbours(plain.without(hidden), pictures)
    assert len(np.unique(expected[:, 0])) == len(pictures)
    assert not np.array_equal(expected, behind)
    runner.places = places
    for index in (
        routing.build_index(pictures, every, runner),
        stored_index(collection, every, places),
    ):
        np.testing.assert_array_equal(neighbours(index, pictures), expected)
        np.testing.assert_array_equal(neighbours(index.without(hidden), pictures), behind)


def test_segments_that_came_one_by_one_answer_as_one(collection, archive):
    for seed in range(2, 8):
        collection.add(list(write_scenes(Path("new"), 1, seed)))
    collection.remove([archive / "0-02.png", "new/7-00.png"])
    assert 1 < len(sql("SELECT id FROM segments")) <= 4
    with collection._database.reading() as db:
        partition = segments.read_listing(collection._database, db).partition
    assert len(partition.centres) > partition.probes
    pictures = pictures_of(collection)
    targets = range(2, len(pictures))
    whole = routing.build_index(pictures, targets, Runner(1), partition)
    expected = neighbours(whole, pictures)
    np.testing.assert_array_equal(neighbours(stored_index(collection, targets), pictures), expected)
    sql("DELETE FROM segments WHERE id = (SELECT segment FROM postings ORDER BY id DESC)")
    np.testing.assert_array_equal(neighbours(stored_index(collection, targets), pictures), expected)


def test_a_search_reads_only_what_it_hits_and_writes_nothing(collection, read):
    before, [(postings,)] = FILE.read_bytes(), sql("SELECT sum(length(bytes)) FROM postings")
    assert sizes(Collection(FILE).search(ART)) == [7]
    assert 6 <= len(read["images"]) < 12
    read["postings"] = 0
    pictures = pictures_of(collection)
    pictures[0] = pictures[0].subset(np.arange(len(pictures[0])) == 0)
    list(stored_index(collection, range(36)).search(pictures, [0], [0], lambda *_: None))
    assert 0 < read["postings"] < postings / 3
    assert FILE.read_bytes() == before


def test_a_first_write_leaves_the_other_images_alone(collection, read):
    rows = sql("SELECT * FROM postings")
    Collection(FILE).add(list(write_scenes(Path("new"), 1, seed=2)))
    assert (len(read["images"]), read["postings"]) == (1, 0)
    assert sql("SELECT * FROM postings")[: len(rows)] == rows
    assert sizes(collection.search(ART)) == [8]


def test_a_few_images_against_many_read_only_their_hits(collection, archive, read):
    new = list(write_scenes(Path("new"), 2, seed=2))
    result = cvpattern.discover(new, against=FILE)
    assert sizes(result) == [8]
    assert len(read["images"]) < 18
    assert same(result, cvpattern.discover(new, against=archive))
    assert same(collection.discover(against=new), cvpattern.discover(archive, against=new))


def test_one_image_finds_a_crowd_and_its_exact_copies(monkeypatch):
    asked, *scenes = scenes_with(ART, 71, size=(200, 200), scales=(0.75, 1.1))[0]
    many = {f"{number}": scene for number, scene in enumerate([*scenes, *[scenes[0]] * 3])}
    (collection := Collection(FILE)).add(many)
    result = cvpattern.discover(asked, against=collection)
    assert sizes(result) == [74]
    assert same(result, cvpattern.discover(asked, against=many))
    monkeypatch.setattr(sides, "_CROWD", 1000)
    assert sizes(cvpattern.discover(asked, against=collection)) < [60]


def test_a_small_thing_is_among_the_pictures_whose_votes_are_counted(collection, monkeypatch):
    scene, located, keypoints = clutter(77, 640, 480), [], store.Store.keypoints
    paste(scene, ART, (300, 200), 40, 0.7)
    monkeypatch.setattr(votes, "_COUNTED", 8)
    monkeypatch.setattr(store.Store, "keypoints", lambda s, p: located.extend(p) or keypoints(s, p))
    assert sizes(collection.search(scene, mirror=False)) == [7]
    assert len(located) == 8


def test_a_removed_image_leaves_no_descriptor_behind(collection, archive):
    def descriptors():
        return {row.tobytes() for picture in pictures_of(collection) for row in picture.descriptors}

    before, rows = descriptors(), sql("SELECT id FROM postings")
    collection.remove(archive / "0-00.png")
    gone, data = before - descriptors(), FILE.read_bytes()
    centres = sql("SELECT arrays FROM centres")[0][0]
    assert len(gone) > 100
    assert not any(each in data for each in sorted(gone)[::5] if each not in centres)
    assert sql("SELECT id FROM postings") == rows
    assert sizes(collection.search(ART)) == [6]
    collection.add(archive)
    assert sizes(collection.search(ART)) == [7]
    collection.remove(archive)
    assert not any(sql(f"SELECT 1 FROM {table}") for table in ("postings", "centres", "looks"))


def test_a_panel_stays_listed_while_any_figure_has_it(collection):
    write_figures(Path("figures"))
    collection.add("figures")
    collection.remove("figures/0.png")
    assert sizes(collection.search(clutter(1, 160, 140))) == [2]


def test_an_index_that_was_cut_short_is_finished_by_the_next_add(archive):
    def interrupt(stage, done, total):
        if (stage, done) == ("Writing the index", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Collection(FILE).add(archive, progress=interrupt)
    assert sql("SELECT 1 FROM postings")
    unfinished, stages = Collection(FILE).search(ART), Stages()
    assert len(Collection(FILE).add(archive).unchanged) == 36
    assert sql("SELECT DISTINCT segment FROM postings") == sql("SELECT id FROM segments")
    assert same(Collection(FILE).search(ART, progress=stages), unfinished)
    assert "Indexing" not in stages


def test_an_image_that_is_removed_while_it_is_listed_stays_out(archive):
    def remove(stage, done, total):
        if (stage, done) == ("Writing the index", 2):
            Collection(FILE).remove(archive / "0-00.png")

    Collection(FILE).add(archive, progress=remove)
    assert sql("SELECT DISTINCT segment FROM postings") == sql("SELECT id FROM segments")
    assert sizes(Collection(FILE).search(ART)) == [6]


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("postings", "bytes"),
        ("segments", "arrays"),
        ("centres", "arrays"),
        ("pictures", "summary"),
        ("looks", "arrays"),
        ("features", "arrays"),
        ("pixels", "arrays"),
    ],
)
def test_damage_in_a_large_file_is_noticed_where_it_is_read(collection, table, column):
    for row, data in sql(f"SELECT rowid, {column} FROM {table}"):
        at = len(data) // 2
        flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        sql(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", flipped, row)
    before = FILE.read_bytes()
    for use in (lambda c: c.search(ART), lambda c: c.discover(rebuild=True)):
        with pytest.raises(BadCollectionError, match="checksum"):
            use(Collection(FILE))
    assert FILE.read_bytes() == before


def test_the_first_release_gets_its_index_without_its_files(archive):
    Collection(FILE).add(shutil.copytree(archive, "scans"))
    expected = Collection(FILE).search(ART)
    as_first_release(FILE)
    shutil.move("scans", "away")
    collection, stages = Collection(FILE), Stages()
    shutil.move("away", "scans")
    assert outlines(collection.search(ART, progress=stages)) == outlines(expected)
    assert "Indexing" not in stages
    assert outlines(collection.discover()) == outlines(cvpattern.discover("scans")) != []


def test_the_first_release_is_searched_though_it_cannot_be_upgraded(collection, monkeypatch):
    def refuse(self):
        raise PermissionError("it is read-only")

    expected = collection.search(ART), cvpattern.discover(OTHER, against=collection)
    as_first_release(FILE)
    monkeypatch.setattr(database.Database, "writing", refuse)
    with pytest.warns(UserWarning, match="cannot be upgraded"):
        old = Collection(FILE)
    assert outlines(old.search(ART)) == outlines(expected[0])
    assert outlines(cvpattern.discover(OTHER, against=old)) == outlines(expected[1]) != []
    with pytest.warns(UserWarning, match="not kept"):
        assert sorted(sizes(old.discover())) == [6, 30]
