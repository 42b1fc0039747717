"""What an image is cut into."""

from dataclasses import dataclass
from enum import IntEnum

from .._util.arrays import Bytes, Doubles
from ..reading.working import WorkingImage

Place = tuple[float, float, float, float]  # x, y, width and height in the full-size image


class Role(IntEnum):
    """What a picture is. Collections store these numbers."""

    PHOTO = 0  # an image without a layout
    PAGE = 1  # printed or scanned. It has the features that lie outside its parts,
    FIGURE = 2  # and so has this, which a program drew: there those are axes, labels and gutters
    PANEL = 3  # a picture in continuous tones
    PRINT = 4  # a woodcut, an initial, an ornament or a stamp
    CHART = 5  # a line drawing in a figure


class Mark(IntEnum):
    """What a cell of a picture shows. Collections store these numbers."""

    CONTENT = 0
    TYPE = 1  # in a panel: its labels and its scale bar
    BLANK = 2  # bare paper, with its edges, stains and show-through


@dataclass(frozen=True)
class Placing:
    """What layout analysis says of a picture."""

    role: Role = Role.PHOTO
    part: Place | None = None  # None for the whole image
    marks: Bytes | None = None  # a Mark for each cell of its regions
    hull: Doubles | None = None  # (n, 2) around the ink of a print, in its own pixels

    @property
    def typeset(self) -> bool:
        return self.role in (Role.PAGE, Role.FIGURE)


@dataclass(frozen=True)
class Cutting:
    working: WorkingImage
    searched: Bytes  # the pixels that give its features: without the parts that were cut out
    placing: Placing
