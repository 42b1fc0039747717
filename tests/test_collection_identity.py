"""Which file a row of a collection stands for, after moves, links and upgrades."""

import errno
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from PIL import Image

import cvpattern
from archives import as_first_release, same, sizes, write_scenes
from cvpattern import Collection
from cvpattern.collection import BadCollectionError, StaleCollectionWarning, adding
from cvpattern.collection.database import VERSION, uri_of
from cvpattern.reading import Source
from sample_files import texture


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bitmaps(folder, seed):
    """Two files, whose names and sizes in bytes do not depend on the seed."""
    Path(folder).mkdir(parents=True)
    for number in range(2):
        Image.fromarray(texture(seed + number, 90, 70)).save(f"{folder}/{number}.bmp")


@pytest.mark.parametrize("originals_gone", [False, True])
def test_other_files_of_the_same_names_and_sizes_overwrite_nothing(originals_gone):
    bitmaps("old/scans", 0)
    bitmaps("new/scans", 10)
    Collection("old/a.cvp").add("old/scans")
    collection = Collection(shutil.move("old/a.cvp", "new"))
    if originals_gone:
        shutil.rmtree("old")
    changes = collection.add("new/scans")
    assert (len(changes.added), changes.changed, len(collection)) == (2, (), 4)
    assert len(changes.missing) == 2 * originals_gone


def test_a_copy_of_a_collection_and_its_images_uses_the_copies():
    bitmaps("old/scans", 0)
    Collection("old/a.cvp").add("old/scans")
    shutil.copytree("old", "new")
    collection = Collection("new/a.cvp")
    assert len(collection.add("new/scans").unchanged) == len(collection) == 2


def test_a_collection_and_its_images_behind_one_link():
    bitmaps("real/scans", 0)
    Path("link").symlink_to("real")
    Collection("link/a.cvp").add("link/scans")
    assert len(Collection("link/a.cvp").add("link/scans").unchanged) == 2
    Path("real").rename("moved")
    assert not Collection("moved/a.cvp").missing


@pytest.mark.parametrize("code", [errno.EACCES, errno.EIO])
def test_prune_keeps_files_that_are_only_out_of_reach(monkeypatch, code):
    bitmaps("scans", 0)
    collection, stat = Collection("a.cvp"), Path.stat
    collection.add("scans")
    Path("scans/1.bmp").unlink()

    def refusing(path, **options):  # a mode of 000 would not stop root
        if path.name == "0.bmp":
            raise OSError(code, "out of reach")
        return stat(path, **options)

    monkeypatch.setattr(Path, "stat", refusing)
    assert collection.prune() == ["scans/1.bmp"]
    assert collection.images == ["scans/0.bmp"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("DELETE FROM settings", "settings lacks detail, extraction, revision"),
        ("DELETE FROM settings WHERE name = 'revision'", "settings lacks revision"),
        ("UPDATE settings SET value = 'x'", "unknown detail 'x'"),
    ],
)
def test_damaged_settings_are_named(statement, message):
    bitmaps("scans", 0)
    Collection("a.cvp").add("scans")
    with closing(sqlite3.connect("a.cvp")) as db, db:
        db.execute(statement)
    with pytest.raises(BadCollectionError, match=message):
        Collection("a.cvp")


def test_a_network_share_is_no_host_to_sqlite(tmp_path):
    assert uri_of(PureWindowsPath(r"\\host\a b\c.cvp")) == "file:////host/a%20b/c.cvp?mode=rw"
    assert uri_of(PureWindowsPath(r"C:\a#?.cvp")) == "file:///C:/a%23%3F.cvp?mode=rw"
    Collection("a%20#.cvp")
    share = PurePosixPath(f"/{tmp_path}/a%20#.cvp")  # it has the two slashes of one
    with closing(sqlite3.connect(uri_of(share), uri=True)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (VERSION,)


@pytest.mark.parametrize("moved", [False, True])
def test_files_that_the_first_release_misread_are_read_again(monkeypatch, moved):
    first, _ = write_scenes(Path("scans"), 2)
    Image.open(first).save("scans/a.tif")
    first.unlink()
    read, extract = [], adding.extract_content

    def as_noise(source, *rest):
        return extract(Source("", texture(1)) if source.name.endswith("tif") else source, *rest)

    monkeypatch.setattr(adding, "extract_content", as_noise)
    Collection("a.cvp").add("scans")
    as_first_release("a.cvp")
    with pytest.warns(StaleCollectionWarning, match=r"needs indexing again.*1 image.*a\.tif"):
        assert sizes(cvpattern.discover("a.cvp")) == []

    name = str(Path("scans/a.tif").rename("scans/b.tif" if moved else "scans/a.tif"))
    monkeypatch.setattr(
        adding, "extract_content", lambda s, *r: read.append(s.name) or extract(s, *r)
    )
    changes = Collection("a.cvp").add("scans")
    assert (name in read, changes.changed) == (True, () if moved else (name,))
    assert same(cvpattern.discover("a.cvp", rebuild=True), cvpattern.discover("scans"))


def test_the_first_frame_that_the_first_release_took_gives_way_to_the_pages(monkeypatch):
    first, second = (Image.fromarray(texture(seed)) for seed in (0, 1))
    first.save("a.gif", save_all=True, append_images=[second])
    with monkeypatch.context() as patch:
        patch.setattr("cvpattern.reading.kinds.may_be_animated", lambda header: False)
        Collection("a.cvp").add("a.gif")
    as_first_release("a.cvp")
    Collection("a.cvp").add("a.gif")
    assert [image.page for image in cvpattern.discover("a.cvp").images] == [1, 2]


def test_the_rows_that_the_first_release_kept_by_real_path_are_not_doubled():
    bitmaps("store", 0)
    Path("alias").symlink_to("store")
    Collection("a.cvp").add("store")
    as_first_release("a.cvp")
    collection = Collection("a.cvp")
    assert len(collection.add("alias").unchanged) == 2
    assert collection.images == ["alias/0.bmp", "alias/1.bmp"]
