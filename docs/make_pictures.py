"""Draw docs/result.jpg, the README's picture: what cvpattern finds in examples/.

Run ``python docs/make_pictures.py``. It needs the ``plot`` extra.
"""

from pathlib import Path

from matplotlib.figure import Figure

import cvpattern
from cvpattern import plot
from cvpattern.results.labels import pattern_colour, pattern_name

DOCS = Path(__file__).parent
COLUMNS = 3


def draw(result: cvpattern.Result) -> Figure:
    """The images with their outlines and, below them, each pattern's instances in one view."""
    figure = Figure(figsize=(10, 6.3), dpi=140, layout="constrained")
    scenes, found = figure.subfigures(2, height_ratios=(4.4, 1))
    for index, ax in enumerate(scenes.subplots(len(result.images) // COLUMNS, COLUMNS).flat):
        plot.outlines(result, index, ax=ax).set_title("")

    axes = found.subplots(1, len(result.patterns), squeeze=False)[0]
    for index, (pattern, ax) in enumerate(zip(result.patterns, axes, strict=True)):
        plot.instances(pattern, ax=ax, labels=False)
        tag = {"boxstyle": "round,pad=0.25", "fc": pattern_colour(index), "ec": "none"}
        ax.set_title(pattern_name(index), loc="left", x=0.01, size=9, weight="bold", bbox=tag)
    axes[0].get_gridspec().set_width_ratios([ax.get_xlim()[1] for ax in axes])
    return figure


if __name__ == "__main__":
    picture = draw(cvpattern.discover(DOCS.parent / "examples"))
    picture.savefig(DOCS / "result.jpg", pil_kwargs={"quality": 80, "optimize": True})
