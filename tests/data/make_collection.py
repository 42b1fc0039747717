"""Make collection-v1.cvp, a collection that every later version must still be able to use.

python tests/data/make_collection.py

Its images are generated and then deleted. Once released, the file is never made again: a new
format version gets a new file.
"""

import contextlib
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

import cvpattern

HERE = Path(__file__).resolve().parent


def main():
    sys.path.insert(0, str(HERE.parent))
    from archives import write_scenes

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_scenes(Path("scans"), 3)
        with cvpattern.Collection("made.cvp") as collection:
            collection.add("scans")
            collection.discover()
        # The scratch folder's name is of no use to anyone.
        with contextlib.closing(sqlite3.connect("made.cvp", isolation_level=None)) as db:
            db.execute("UPDATE images SET absolute = NULL")
            db.execute("VACUUM")
        shutil.copyfile("made.cvp", HERE / "collection-v1.cvp")


if __name__ == "__main__":
    main()
