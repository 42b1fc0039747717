"""TIFF files, through tifffile. It is slow to import, so this package is imported on demand."""

from .colours import raster_of
from .planes import Plane, pages, plane_of

__all__ = ["Plane", "pages", "plane_of", "raster_of"]
