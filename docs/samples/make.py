"""Make the book and the paper of the recipes from the example photographs; see their README.

python docs/samples/make.py
"""

import io
from pathlib import Path

import cv2
import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageDraw, ImageFont

HERE = Path(__file__).parent
WORDS = "the of and a ship came over water to town where lady was singing her old song all day"
rng = np.random.default_rng(1)


def photo(name: str, x: int, y: int, width: int, height: int) -> Image.Image:
    return Image.open(HERE.parents[1] / "examples" / name).crop((x, y, x + width, y + height))


def impression(picture: Image.Image) -> Image.Image:
    """As from a hatched block, a little differently inked each time."""
    grey = cv2.equalizeHist(np.array(picture.convert("L")))
    hatching = 60 * np.sin(np.arange(len(grey)) * 1.4)[:, None]
    ink = grey + hatching + rng.normal(0, 14, grey.shape) < rng.uniform(95, 125)
    ink[:3] = ink[-3:] = ink[:, :3] = ink[:, -3:] = True
    return Image.fromarray(np.where(ink, 50, 215).astype(np.uint8))


def page(picture: Image.Image, top: int) -> Image.Image:
    sheet = Image.new("L", (600, 900), 215)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for y in range(50, 830, 28):
        if not top - 40 < y < top + picture.height + 15:
            draw.text((50, y), " ".join(rng.choice(WORDS.split(), 11)), 45, font)
    sheet.paste(impression(picture), ((600 - picture.width) // 2, top))
    return sheet.rotate(rng.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor=215)


def figure(panels: list[Image.Image]) -> Image.Image:
    sheet = Image.new("RGB", (700, 450), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(22)
    for number, panel in enumerate(panels):
        x, y = 30 + 220 * (number % 3), 40 + 210 * (number // 3)
        sheet.paste(panel.resize((200, 170)), (x, y))
        draw.text((x, y - 28), "ABCDEF"[number], "black", font)
    return sheet


def paper(figures: list[Image.Image]) -> pdfium.PdfDocument:
    document = pdfium.PdfDocument.new()
    for each in figures:
        leaf, image, jpeg = document.new_page(420, 595), pdfium.PdfImage.new(document), io.BytesIO()
        each.save(jpeg, "JPEG", quality=80)
        image.load_jpeg(jpeg, inline=True)
        image.set_matrix(pdfium.PdfMatrix().scale(168, 108).translate(126, 420))
        leaf.insert_obj(image)
        leaf.gen_content()
    return document


def main() -> None:
    blocks = photo("gravel.jpg", 110, 130, 230, 240), photo("lawn.jpg", 110, 100, 280, 190)
    first, *pages = (page(blocks[n % 2], 90 + 95 * n) for n in range(5))
    first.save(HERE / "book.pdf", save_all=True, append_images=pages, resolution=150, quality=45)
    corners = (380, 0), (590, 0), (0, 420)
    tissue = [photo("tissue.jpg", x, y, 200, 170) for x, y in corners]
    stars = [photo("galaxies.jpg", x, y, 150, 130) for x, y in ((0, 0), (650, 0), (0, 460))]
    grass = [photo("lawn.jpg", x, y, 170, 145) for x, y in ((0, 340), (190, 440), (480, 0))]
    stones = photo("gravel.jpg", 450, 0, 200, 170)
    reused = tissue[0].rotate(180), stars[1].transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    paper([figure(tissue + stars), figure([*grass, stones, *reused])]).save(HERE / "paper.pdf")


if __name__ == "__main__":
    main()
