"""From what users pass in to pixels. docs/formats.md states the rules.

:func:`gather` lists the images that the inputs name, without decoding any file. Each
:class:`Source` then gives its pixels at the size that its caller wants.
"""

from .errors import SkippedImageWarning, UnreadableImageError
from .inputs import Extracted, ImageLike, Inputs, gather
from .raster import MAX_PIXELS, Size
from .source import Bitmap, Source, source_for
from .walking import REPORT_MARKER

__all__ = [
    "MAX_PIXELS",
    "REPORT_MARKER",
    "Bitmap",
    "Extracted",
    "ImageLike",
    "Inputs",
    "Size",
    "SkippedImageWarning",
    "Source",
    "UnreadableImageError",
    "gather",
    "source_for",
]
