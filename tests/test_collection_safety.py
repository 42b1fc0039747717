"""A collection under crashes, full disks, other processes and damage."""

import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import cvpattern
from archives import ART, Stages, same, sizes, write_scenes
from cvpattern import Collection
from cvpattern.collection import BadCollectionError
from cvpattern.collection.database import pack, unpack

FILE = Path("a.cvp")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return list(write_scenes(Path("scans"), 8))


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


KILLED_IN_A_WRITE = """
import os, sqlite3, cvpattern
from cvpattern.collection import cache

class Doomed(sqlite3.Connection):
    commits = 0
    def commit(self):
        Doomed.commits += self.total_changes > 0
        if Doomed.commits == {commit}:
            self.execute("PRAGMA cache_size = 1")  # so that the file itself is half written
            self.execute("INSERT INTO work VALUES ('', '', zeroblob(1000000))")
            os.kill(os.getpid(), 9)
        super().commit()

connect = sqlite3.connect
sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Doomed)
cache.Writer.write = lambda self, change: (self._waiting.append(change), self.flush())
collection = cvpattern.Collection("a.cvp")
collection.add("scans")
collection.discover()
"""


@posix
def test_killed_runs_resume_and_end_as_an_unbroken_one():
    counts = []
    for commit in (4, 3, 6, 10, 12):
        assert python(KILLED_IN_A_WRITE.format(commit=commit)).returncode == -signal.SIGKILL
        assert Path("a.cvp-journal").exists()
        counts.append(len(Collection(FILE)))
    assert counts == [3, 5, 8, 8, 8]
    stages = Stages()
    assert same(Collection(FILE).discover(progress=stages), cvpattern.discover("scans"))
    assert "Searching" not in stages


def test_ctrl_c_keeps_the_images_that_were_done():
    def interrupt(stage, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Collection(FILE).add("scans", progress=interrupt)
    assert len(Collection(FILE).add("scans").unchanged) == 3


@posix
def test_a_full_disk_leaves_it_whole(scans):
    Collection(FILE).add(scans[:3])
    done = python(f"""
import resource, cvpattern
collection, full = cvpattern.Collection("a.cvp"), {FILE.stat().st_size + 1000}
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, full))
print(len(collection.discover().patterns[0].instances))
resource.setrlimit(resource.RLIMIT_FSIZE, (full, full))
collection.add("scans")
""")
    assert done.stdout == "3\n"
    assert "not kept for the next" in done.stderr
    assert "OSError: cannot use a.cvp: the disk is full" in done.stderr
    assert len(Collection(FILE).add("scans").unchanged) == 3
    assert same(Collection(FILE).discover(), cvpattern.discover("scans"))


def test_a_second_writer_is_told_and_readers_go_on(scans):
    collection = Collection(FILE, timeout=0)
    collection.add(scans[:3])
    with closing(sqlite3.connect(FILE)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(TimeoutError, match="locked by another process"):
            collection.add("scans")
        with pytest.warns(UserWarning, match="not kept"):
            assert sizes(collection.discover()) == [3]
    assert len(collection.add("scans").added) == 5


def test_writers_and_readers_at_once_agree(scans):
    reader = Collection(FILE)
    reader.add(scans[:2])
    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(Collection(FILE).add, "scans") for _ in range(2)]
        while not all(writer.done() for writer in writers):
            assert sizes(reader.search(ART))[0] >= 3
    assert not any(writer.result().skipped for writer in writers)
    assert sorted(reader.images) == list(map(str, scans))
    assert sizes(reader.discover()) == [8]


def test_discovery_outlives_a_removal_by_another_process(scans):
    Collection(FILE).add("scans")

    def remove(stage, done, total):
        if stage == "Verifying" and len(other := Collection(FILE)) == 8:
            other.remove(scans[0])

    assert sizes(Collection(FILE).discover(progress=remove)) == [7]


def foreign_database(data):
    with closing(sqlite3.connect("other.db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE images (name)")
    return Path("other.db").read_bytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"notes", "not a cvpattern collection"),
        (foreign_database, "not a cvpattern collection"),
        (lambda data: data[:60] + (99).to_bytes(4) + data[64:], "newer cvpattern"),
        (lambda data: data[:80], "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:-200_000] + bytes(100_000) + data[-100_000:], "damaged"),
    ],
)
def test_a_bad_file_is_refused_and_left_untouched(scans, spoil, message):
    Collection(FILE).add(scans[:3])
    FILE.write_bytes(spoilt := spoil(FILE.read_bytes()))
    listing = set(Path().iterdir())
    for use in (lambda c: c.add("scans"), Collection.discover, lambda c: c.remove(scans[0])):
        with pytest.raises(BadCollectionError, match=message):
            use(Collection(FILE))
    assert (FILE.read_bytes(), set(Path().iterdir())) == (spoilt, listing)


@pytest.mark.parametrize("table", ["features", "pixels", "work"])
def test_one_flipped_bit_is_noticed(scans, table):
    collection = Collection(FILE)
    collection.add(scans[:3])
    collection.discover()
    with closing(sqlite3.connect(FILE)) as db, db:
        row, data = db.execute(f"SELECT rowid, arrays FROM {table}").fetchone()
        flipped = data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]
        db.execute(f"UPDATE {table} SET arrays = ? WHERE rowid = ?", (flipped, row))
    before = FILE.read_bytes()
    with pytest.raises(BadCollectionError, match="checksum"):
        Collection(FILE).add("scans")
    assert FILE.read_bytes() == before


@given(
    st.lists(
        arrays(st.sampled_from(["u1", "<i4", ">f4", "f8"]), array_shapes(min_side=0, max_side=3))
    )
)
def test_packed_arrays_come_back(originals):
    for copy, original in zip(unpack(pack(originals)), originals, strict=True):
        np.testing.assert_array_equal(copy, original, strict=True)
        assert copy.flags.aligned
