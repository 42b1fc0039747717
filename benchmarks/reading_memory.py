"""Peak memory of reading a 100-megapixel image, by format. Linux only; prints Markdown rows."""

import multiprocessing
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from cvpattern.reading import source_for

SIZE = 11600, 8700
FILES = {  # label: suffix, mode, options of Image.save
    "JPEG": (".jpg", "RGB", {}),
    "Progressive JPEG": (".jpg", "RGB", {"progressive": True, "subsampling": 0}),
    "PNG with alpha": (".png", "RGBA", {"compress_level": 1}),
    "TIFF": (".tif", "RGB", {}),
    "CMYK TIFF": (".tif", "CMYK", {"compression": "packbits"}),
    "WebP": (".webp", "RGB", {"method": 0}),
    "AVIF": (".avif", "RGB", {"speed": 10}),
    "JPEG 2000": (".jp2", "RGB", {"quality_layers": [50]}),
}
_TILED = partial(tifffile.imwrite, photometric="rgb", tile=(512, 512), compression="zstd")
DEEP_FILES = {  # label: suffix, dtype, white, writer
    "16-bit colour PNG": (".png", np.uint16, 65535, partial(imagecodecs.imwrite, level=1)),
    "16-bit colour TIFF": (".tif", np.uint16, 65535, tifffile.imwrite),
    "Float colour TIFF": (".tif", np.float32, 1, partial(tifffile.imwrite, photometric="rgb")),
    "Float colour TIFF in compressed tiles": (".tif", np.float32, 1, _TILED),
    "16-bit colour JPEG 2000": (".jp2", np.uint16, 65535, imagecodecs.imwrite),
}


def peak_of_reading(path: Path) -> int:
    """In megabytes."""
    source_for(path).read(lambda size: (size[0] // 10, size[1] // 10))
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def measure(label: str, path: Path) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        print(f"| {label} | {fresh.submit(peak_of_reading, path).result():,} MB |", flush=True)


def main() -> None:
    page = Image.new("RGBA", SIZE, (200, 190, 170, 250))
    with Image.open(Path(__file__).parents[1] / "examples" / "lawn.jpg") as photo:
        page.paste(photo.resize((4000, 3000)), (3000, 3000))
    with tempfile.TemporaryDirectory() as folder:
        for label, (suffix, mode, options) in FILES.items():
            path = Path(folder, "page").with_suffix(suffix)
            page.convert(mode).save(path, **options)
            measure(label, path)
        for label, (suffix, dtype, white, write) in DEEP_FILES.items():
            path = Path(folder, "deep").with_suffix(suffix)
            write(path, np.linspace(0, white, 256).astype(dtype)[np.asarray(page)[..., :3]])
            measure(label, path)


if __name__ == "__main__":
    main()
