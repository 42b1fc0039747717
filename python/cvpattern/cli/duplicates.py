"""``cvpattern duplicates``: a discovery, whose summary and table are about files."""

from . import discover, outputs

EXAMPLES = """\b
Examples:
  cvpattern duplicates photos/ --csv files.csv
  cvpattern duplicates test/ --against train/ --report leaks/
  cvpattern duplicates scraped/ --method whole-image --csv files.csv
"""
HELP = """Tell which files are the same, which to keep, and which leak between sets.

No file is deleted or moved. An option marked [name] belongs to that --method.
"""

command = outputs.with_outputs(kind=outputs.FileOutputs)(discover.run)
