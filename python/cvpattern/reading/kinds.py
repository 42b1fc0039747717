"""Which files are images: by their first bytes, and by their names."""

import re
from pathlib import Path

HEADER_BYTES = 32

# The keys are Pillow's names, but for HEIF and PDF. The first match wins.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(avi[fs]|m(i|s)f1(....)+avi[fs])",
    "HEIF": rb"....ftyp(he[iv][cxms]|mif1|msf1)",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "PPM": rb"P[1-6f]\s+[#\d]",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "PDF": rb"(\xef\xbb\xbf)?\s*%PDF-",
}

# A plain WebP or AVIF file shows in its header that it is still.
_ANIMATED = rb"GIF8|\x89PNG|RIFF....WEBPVP8X|....ftyp(....)*avis"
_ANIMATION_SUFFIXES = frozenset({".apng", ".avif", ".avifs", ".gif", ".png", ".webp"})

IMAGE_SUFFIXES = frozenset({
    ".apng", ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".j2c", ".j2k", ".jfif", ".jp2",
    ".jpe", ".jpeg", ".jpf", ".jpg", ".jpx", ".mpo", ".pbm", ".pdf", ".pfm", ".pgm", ".png",
    ".pnm", ".ppm", ".svs", ".tif", ".tiff", ".webp",
})  # fmt: skip

# Raw files look like TIFFs whose first page is a thumbnail, so their names decide.
RAW_SUFFIXES = frozenset({
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".nef", ".nrw", ".orf", ".pef",
    ".raf", ".rw2", ".sr2", ".srw",
})  # fmt: skip

# Pictures that cannot be read, which a user should hear of.
FOREIGN_SUFFIXES = frozenset({
    ".czi", ".dcm", ".dds", ".djvu", ".emf", ".eps", ".exr", ".fits", ".hdr", ".ico", ".jxl",
    ".jxr", ".lif", ".nd2", ".pcx", ".psb", ".psd", ".qoi", ".svg", ".tga", ".wmf", ".xcf",
})  # fmt: skip

_SIDECAR_SUFFIXES = frozenset({
    ".aae", ".csv", ".dop", ".graphml", ".ini", ".jgw", ".json", ".md", ".md5", ".on1", ".ovr",
    ".pp3", ".tfw", ".thm", ".txt", ".xml", ".xmp",
})  # fmt: skip
_SYSTEM_NAMES = re.compile(
    r"\._.*|\.ds_store|(eh)?thumbs\.db|\.cvpattern-.*|\.(git|hg|svn|thumbnails|appledouble)"
    r"|\.ipynb_checkpoints|\.trash(es|-\d+)?|@eadir|__macosx|\$recycle\.bin",
    re.IGNORECASE | re.DOTALL,
)


def kind_of(header: bytes) -> str | None:
    """The format of a file that starts with ``header``, if it is one that can be read."""
    return next((k for k, start in _SIGNATURES.items() if re.match(start, header, re.DOTALL)), None)


def may_be_animated(header: bytes) -> bool:
    return re.match(_ANIMATED, header, re.DOTALL) is not None


def is_frame(name: str, page: int | None) -> bool:
    """Whether that page of a file is a frame of an animation."""
    return page is not None and Path(name).suffix.lower() in _ANIMATION_SUFFIXES


def is_system_name(name: str) -> bool:
    """Whether a file or folder of this name belongs to an operating system or a tool."""
    return _SYSTEM_NAMES.fullmatch(name) is not None


def is_sidecar(path: Path) -> bool:
    return path.suffix.lower() in _SIDECAR_SUFFIXES


def is_named_as_picture(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in IMAGE_SUFFIXES or suffix in RAW_SUFFIXES or suffix in FOREIGN_SUFFIXES
