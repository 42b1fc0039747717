"""How the files of a call relate: duplicates, edits, crops and overlaps. See docs/duplicates.md."""
