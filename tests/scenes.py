"""Generated pictures with known repeats."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

WORDS = """the of and to in that is was for with as by on be at which this from have not were their
been more other would about between through without because however government information
important different following development particular question understand something everything
history country century printing pattern ornament chapter library evidence picture together
nevertheless circumstances consideration representation establishment relationship"""


def clutter(seed, width=320, height=240):
    """Grey overlapping shapes of all sizes. Different seeds have nothing in common."""
    rng = np.random.default_rng(seed)
    count = width * height // 110
    radii = np.minimum(4 / np.sqrt(rng.uniform(1e-4, 1, count)), 40)[:, None, None]
    turns = np.sort(rng.uniform(0, 2 * np.pi, (count, 5)))
    spokes = np.stack([np.cos(turns), np.sin(turns)], axis=2) * rng.uniform(1, 3, (count, 5, 1))
    shapes = rng.uniform((0, 0), (width, height), (count, 1, 2)) + radii * spokes
    canvas = np.full((height, width), 128, np.uint8)
    for shape, grey in zip(shapes.astype(np.int32), rng.integers(25, 230, count), strict=True):
        cv2.fillPoly(canvas, [shape], int(grey), cv2.LINE_AA)
    return cv2.GaussianBlur(canvas, (0, 0), 0.7)


def box(x, y, width, height):
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width, height) + (x - 0.5, y - 0.5)


def paste(scene, art, centre, degrees=0, scale=1):
    """Draws ``art`` into ``scene`` and returns where its corners went."""
    height, width = art.shape
    warp = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, scale)
    warp[:, 2] += np.subtract(centre, ((width - 1) / 2, (height - 1) / 2))
    cv2.warpAffine(art, warp, scene.shape[::-1], scene, borderMode=cv2.BORDER_TRANSPARENT)
    return box(0, 0, width, height) @ warp[:, :2].T + warp[:, 2]


def noisy(image, seed, sigma=2):
    noise = np.random.default_rng(seed).normal(0, sigma, image.shape)
    return np.clip(image + noise, 0, 255).astype(np.uint8)


def scenes_with(art, count, seed=0, size=(320, 240), scales=(0.85, 1.15)):
    """``count`` scenes that each hold ``art`` once, and its corners in each."""
    rng = np.random.default_rng(seed)
    scenes, corners = [], []
    for number in range(count):
        scene = clutter([seed, number], *size)
        reach = max(scales) * np.hypot(*art.shape) / 2
        centre = rng.uniform(reach, np.maximum(np.subtract(size, reach), reach))
        corners.append(paste(scene, art, centre, rng.uniform(0, 360), rng.uniform(*scales)))
        scenes.append(noisy(scene, number))
    return scenes, corners


def text_page(seed, size=(620, 877), height=13, font=None, words=None):
    rng = np.random.default_rng(seed)
    font = font or ImageFont.load_default(height)
    words = words or WORDS.split()
    page = Image.new("L", size, 240)
    draw, margin = ImageDraw.Draw(page), size[0] // 14
    for top in range(margin, size[1] - margin, round(1.35 * height)):
        line = ""
        while font.getlength(line) < size[0] - 2.7 * margin:
            line += words[rng.integers(len(words))] + " "
        draw.text((margin, top), line, 20, font)
    return np.array(page)


def ornament(seed, side):
    """Black curls on paper, as a printer's woodcut is."""
    rng = np.random.default_rng(seed)
    field = cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), side / 40)
    return np.where(field > 0.2 * field.std(), 20, 240).astype(np.uint8)


def lettered(image, text, at, height, grey=255):
    picture = Image.fromarray(image.copy())
    font = ImageFont.load_default(height)
    ImageDraw.Draw(picture).text(at, text, grey, font, stroke_width=2, stroke_fill=255 - grey)
    return np.array(picture)


def chart(seed):
    """The same axes, title and labels around a different curve."""
    picture = Image.new("L", (560, 400), 255)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(18)
    draw.rectangle((70, 50, 530, 330), outline=0, width=2)
    draw.text((150, 15), "Relative expression by dose", 0, font)
    draw.text((220, 365), "Time (hours)", 0, font)
    for tick in range(6):
        draw.text((62 + 90 * tick, 338), str(12 * tick), 0, font)
        draw.text((25, 318 - 55 * tick), f"{0.4 * tick:.1f}", 0, font)
    heights = np.random.default_rng(seed).uniform(70, 310, 14)
    draw.line(list(zip(np.linspace(85, 515, 14), heights, strict=True)), 60, 3)
    return np.array(picture)


def figure(seeds):
    """Six lettered panels of 200 × 180 pixels, 220 apart from (30, 40), with scale bars."""
    page = np.full((480, 700), 255, np.uint8)
    for number, seed in enumerate(seeds):
        x, y = 30 + 220 * (number % 3), 40 + 220 * (number // 3)
        page[y : y + 180, x : x + 200] = clutter(seed, 200, 180)
        page[y + 165 : y + 170, x + 140 : x + 190] = 255
        page = lettered(page, "ABCDEF"[number], (x, y - 28), 22, 0)
    return page


def lattice(seed, kind):
    """Dots, squares or bricks, at some size and angle."""
    rng = np.random.default_rng(seed)
    angle, period = rng.uniform(0, np.pi), rng.uniform(18, 30)
    y, x = np.mgrid[:300, :400] / period
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    dark = {
        "dots": np.hypot(u % 1 - 0.5, v % 1 - 0.5) < 0.3,
        "squares": (u // 1 + v // 1) % 2 == 0,
        "bricks": (v % 1 < 0.15) | ((u / 2 + v // 1 / 2) % 1 < 0.08),
    }[kind]
    return noisy(cv2.GaussianBlur(np.where(dark, 50.0, 200.0), (0, 0), 0.8), seed)


def overlap(first, second):
    """Intersection over union of two polygons."""
    corners = np.vstack([first, second])
    low = corners.min(axis=0)
    zoom = 400 / np.ptp(corners, axis=0).max()
    masks = [
        cv2.fillPoly(
            np.zeros((402, 402), np.uint8), [np.rint((p - low) * zoom).astype(np.int32)], 1
        )
        for p in (first, second)
    ]
    return (masks[0] & masks[1]).sum() / (masks[0] | masks[1]).sum()


def pattern_at(result, places, least=0.7):
    """The one pattern whose instances are exactly ``places``, pairs of image and polygon."""
    found = [
        pattern
        for pattern in result.patterns
        if len(pattern.instances) == len(places)
        and all(
            any(i.image == image and overlap(i.polygon, shape) >= least for i in pattern.instances)
            for image, shape in places
        )
    ]
    seen = [(p.kind, [(i.image, i.bbox) for i in p.instances][:12]) for p in result.patterns[:8]]
    assert len(found) == 1, f"{len(result.patterns)} patterns: {seen}"
    return found[0]


def stamp(seed, side=150):
    """A ring with lettering in and along it, dark on white."""
    rng = np.random.default_rng(seed)
    picture = Image.new("L", (side, side), 255)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(side // 8)
    draw.ellipse((3, 3, side - 4, side - 4), outline=0, width=3)
    letters = iter(rng.choice(list("ABCDEFGHKLMNPRSTUVWXYZ"), 40))
    for row in (0.42, 0.58):
        word = "".join(next(letters) for _ in range(4))
        draw.text((side / 2, row * side), word, 0, font, "mm", stroke_width=0.5)
    for degrees in range(0, 360, 22):
        layer = Image.new("L", picture.size, 0)
        ImageDraw.Draw(layer).text((side / 2, side / 7), next(letters), 255, font, "mm")
        picture.paste(0, mask=layer.rotate(degrees, Image.Resampling.BILINEAR))
    return np.array(picture)


def printed(page, art, centre, degrees=0, ink=1.0):
    """Prints ``art`` over whatever ``page`` shows there, and returns where its corners went."""
    layer = np.full_like(page, 255)
    corners = paste(layer, art, centre, degrees)
    page[...] = page * (1 - ink * (1 - layer / 255))
    return corners


def page_with(art, seed, centre, size=(620, 877), type_height=13):
    """A page of type that runs around ``art``, and the corners of that."""
    page, (height, width) = text_page(seed, size, type_height), art.shape
    x, y = centre[0] - width // 2, centre[1] - height // 2
    page[max(y - 14, 0) : y + height + 14, max(x - 14, 0) : x + width + 14] = 240
    return page, paste(page, art, centre)


def worn(art, seed):
    """Another impression: its ink has spread, and has not taken in places."""
    rng = np.random.default_rng(seed)
    gaps = cv2.GaussianBlur(rng.normal(size=art.shape), (0, 0), 2)
    spread = cv2.GaussianBlur(art, (0, 0), 1.2) < rng.uniform(100, 170)
    return np.where(spread & (gaps < 1.3 * gaps.std()), 40, 240).astype(np.uint8)


def aged(page, seed, behind=None):
    """Stained and grainy, with a dark edge; and showing the page ``behind`` it through."""
    rng = np.random.default_rng(seed)
    height, width = page.shape
    stains = cv2.resize(
        rng.uniform(0.7, 0.85, (6, 5)), (width, height), None, 0, 0, cv2.INTER_CUBIC
    )
    tones = page * stains
    if behind is not None:
        tones *= 0.85 + 0.15 * cv2.GaussianBlur(behind[:, ::-1], (0, 0), 1) / 240
    edge = clutter(99, 24, height) * 0.5  # of the book, which is the same on all its pages
    tones[:, :24] = edge
    return noisy(tones, seed, 4)


def grid(panels, columns, gutter=12, ground=255, margin=30):
    """Panels of one size in rows, and the corners of each."""
    height, width = panels[0].shape[:2]
    rows = -(-len(panels) // columns)
    size = np.multiply((rows, columns), (height + gutter, width + gutter)) - gutter + 2 * margin
    page, corners = np.full((*size, *panels[0].shape[2:]), ground, np.uint8), []
    for number, panel in enumerate(panels):
        row, column = divmod(number, columns)
        x, y = margin + column * (width + gutter), margin + row * (height + gutter)
        page[y : y + height, x : x + width] = panel
        corners.append(box(x, y, width, height))
    return page, corners


def blot(seed, lanes=8, height=44):
    """A row of uneven bands on grey film. Any two look alike."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, : 36 * lanes].astype(float)
    x += 60 * cv2.GaussianBlur(rng.normal(size=x.shape), (0, 0), 6)
    y += 30 * cv2.GaussianBlur(rng.normal(size=x.shape), (0, 0), 6)
    ink = sum(
        rng.uniform(0.5, 2)
        * np.exp(-(((x - 36 * lane - 18) / 13) ** 4) - ((y - height / 2) / rng.uniform(3, 6)) ** 2)
        for lane in range(lanes)
    )
    return noisy(215 * np.exp(-ink), seed)


def scatter(seed, label="12.5"):
    """A flow plot: a cloud of dots in a frame, with a gate and its figure."""
    rng = np.random.default_rng(seed)
    picture = Image.new("L", (240, 240), 255)
    draw = ImageDraw.Draw(picture)
    for x, y in rng.normal((110, 125), 38, (500, 2)).clip(25, 215):
        draw.ellipse((x - 1, y - 1, x + 1, y + 1), 0)
    draw.rectangle((20, 20, 220, 220), outline=0, width=2)
    draw.rectangle((130, 40, 210, 120), outline=0)
    draw.text((170, 24), label, 0, ImageFont.load_default(14))
    return np.array(picture)


def waviness(rng, shape, size):
    """Random heights of deviation 1, which change over ``size`` pixels."""
    field = cv2.GaussianBlur(rng.normal(size=shape), (0, 0), size)
    return field / field.std()


def sky(seed, size=(320, 240), grain=2.5):
    """Faint clouds and a camera's noise, with hardly a keypoint."""
    rng, shape = np.random.default_rng(seed), size[::-1]
    tones = np.linspace(60, 220, size[1])[:, None] + 2 * waviness(rng, shape, 12)
    return (tones + grain * waviness(rng, shape, 0.8)).astype(np.uint8)


def cloned(image, source, target, side=64, degrees=0, scale=1, flip=False):
    """With the square at ``source`` copied around ``target``, and the corners of both."""
    x, y = source
    art, copy = image[y : y + side, x : x + side], image.copy()
    there = paste(copy, np.ascontiguousarray(art[:, :: -1 if flip else 1]), target, degrees, scale)
    return copy, [(0, box(x, y, side, side)), (0, there)]


def as_jpeg(image, quality):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0)
