"""Which of a user's masks belongs to which image."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePath

import numpy as np

from .errors import UnreadableImageError
from .inputs import ImageLike, gather
from .kinds import is_frame
from .raster import Size
from .source import Bitmap, Source

type MaskInputs = ImageLike | Mapping[str, ImageLike] | Mapping[Path, ImageLike] | None


def single_image(role: str, image: ImageLike) -> Source:
    entries = gather(image)
    if entries and all(_is_frame_of(entries[0], entry) for entry in entries):
        del entries[1:]
    if len(entries) != 1:
        given = image if isinstance(image, str | os.PathLike) else f"the {type(image).__name__}"
        raise ValueError(f"{role} must be one image, but {given} holds {len(entries)}")
    if isinstance(entries[0], UnreadableImageError):
        raise entries[0]
    if not isinstance(entries[0], Source):
        raise TypeError(f"{role} must be a path, an array or a PIL image, not Features")
    return entries[0]


def _is_frame_of(first: object, entry: object) -> bool:
    """Where one image is wanted, an animation gives its first frame."""
    if not (isinstance(first, Source) and isinstance(entry, Source)):
        return False
    return entry.path == first.path and is_frame(str(entry.path), entry.page)


class Masks:
    """One mask for all images, a mapping from images' names or paths, or a folder of masks.

    A mask in a folder belongs to the images whose paths end as its path within the folder does,
    whatever the extensions.
    """

    def __init__(self, masks: MaskInputs) -> None:
        self._common: Source | None = None
        self._named: dict[str, Source] = {}
        self._by_stem = False
        if isinstance(masks, Mapping):
            for key, mask in masks.items():
                if not isinstance(key, str | os.PathLike):
                    raise TypeError(
                        f"the keys of masks must be images' names or paths, not {key!r}"
                    )
                self._named[str(PurePath(key))] = _readable(single_image("a mask", mask))
        elif isinstance(masks, str | os.PathLike) and Path(masks).is_dir():
            self._by_stem = True
            for entry in gather(masks):
                if isinstance(entry, UnreadableImageError):
                    raise entry
                assert isinstance(entry, Source)
                key = str(Path(entry.name).relative_to(masks).with_suffix(""))
                if key in self._named:
                    raise ValueError(f"{masks} holds more than one mask named {key}")
                self._named[key] = _readable(entry)
        elif isinstance(masks, list | tuple):
            raise TypeError("masks cannot be a list: map each image's name or path to its mask")
        elif masks is not None:
            self._common = _readable(single_image("a mask", masks))

    def of(self, image: Source) -> Source | None:
        key = self._key(image)
        return self._common if key is None else self._named[key]

    def check(self, images: Sequence[object]) -> None:
        """Refuse masks that would silently do nothing."""
        sources = [image for image in images if isinstance(image, Source)]
        if self._common and len(sources) < len(images):
            raise ValueError("masks need images: pass mask= to extract when you make Features")
        unused = self._named.keys() - {self._key(source) for source in sources}
        if unused and not (self._by_stem and len(unused) < len(self._named)):
            raise ValueError(f"the mask for {min(unused)!r} matches no image's name or path")

    def _key(self, image: Source) -> str | None:
        if not self._named:
            return None
        for name in (image.name, image.path or image.name):
            parts = PurePath(os.path.splitext(name)[0] if self._by_stem else name).parts  # noqa: PTH122
            for start in range(len(parts)):
                if (key := str(PurePath(*parts[start:]))) in self._named:
                    return key
        return None


class _Mask(Source):
    """White where it allows, also if it holds only 0 and 1, or is white with transparent holes."""

    def read_colour(self, fit: Callable[[Size], Size]) -> Bitmap:
        bitmap = super().read_colour(fit)
        pixels = bitmap.pixels
        if pixels.max() == 1:
            pixels = pixels * np.uint8(255)
        elif bitmap.visible is not None and pixels.min() > 127:
            pixels = pixels * bitmap.visible[..., None]
        return Bitmap(pixels, bitmap.size)


def _readable(mask: Source) -> Source:
    """A mask that cannot be read is the caller's error, not a reason to skip its image."""
    mask.read(lambda _: (1, 1))
    return _Mask(**vars(mask))
