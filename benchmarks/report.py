"""How soon a report of many patterns can be used, and how many of them a laptop shows.

python benchmarks/report.py [--patterns 2000]

It needs Playwright and Chromium.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import Browser, sync_playwright

from cvpattern import ImageInfo, Instance, Link, Pattern, Result
from cvpattern.reading import source_for
from timing import duration, header, row

WINDOW = {"width": 1366, "height": 650}  # what a browser leaves of a 1366 × 768 screen
SIDE, PER_IMAGE, INSTANCES, MATCHES = 160, 16, 3, 60
# Resolves, with the time since the navigation began, once the pictures in sight have been drawn.
SHOWN = """async () => {
  const inSight = (each) => each.getBoundingClientRect().bottom <= innerHeight;
  const cards = [...document.querySelectorAll(".pattern")].filter(inSight);
  await Promise.all(cards.map((card) => card.querySelector("img").decode()));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return [performance.now() / 1000, cards.length];
}"""


def made_up(folder: Path, patterns: int) -> Result:
    """Each instance has a picture of its own, an outline of 12 corners and a link."""
    rng = np.random.default_rng(0)
    images = []
    for number in range(-(-patterns * INSTANCES // PER_IMAGE)):
        path = folder / f"{number}.jpg"
        coarse = rng.integers(0, 256, (20, 20 * PER_IMAGE, 3), dtype=np.uint8)
        cv2.imwrite(str(path), cv2.resize(coarse, (SIDE * PER_IMAGE, SIDE)))
        size = {"width": SIDE * PER_IMAGE, "height": SIDE}
        images.append(ImageInfo(path=str(path), features=999, source=source_for(path), **size))
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    outline = SIDE / 2 + 0.45 * SIDE * np.column_stack([np.cos(turns), np.sin(turns)])

    def instance(number: int) -> Instance:
        shift = np.array([[1.0, 0, number % PER_IMAGE * SIDE], [0, 1, 0], [0, 0, 1]])
        polygon = outline + shift[:2, 2]
        return Instance(image=number // PER_IMAGE, polygon=polygon, points=polygon, transform=shift)

    def link(pattern: int, other: int) -> Link:
        pairs = rng.uniform(0, SIDE, (MATCHES, 4))
        evidence = {"matches": MATCHES, "score": 9.0, "covered": (0.05, 0.05), "pairs": pairs}
        return Link(pattern=pattern, instances=(0, other), **evidence)

    found = (
        Pattern(
            score=patterns - p,
            instances=tuple(instance(p + i * patterns) for i in range(INSTANCES)),
        )
        for p in range(patterns)
    )
    links = (link(p, i) for p in range(patterns) for i in range(1, INSTANCES))
    return Result(images=tuple(images), patterns=tuple(found), links=tuple(links))


def opened(browser: Browser, address: str, judged: bool) -> tuple[float, int]:
    """The seconds until the first screen is whole, with nothing cached, and its patterns."""
    with browser.new_context(viewport=WINDOW) as context:
        page = context.new_page()
        if judged:
            page.goto(address)
            page.get_by_text("Dismiss the rest").click()
            page = context.new_page()
        page.goto(address, wait_until="domcontentloaded")
        seconds, cards = page.evaluate(SHOWN)
    return seconds, cards


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patterns", type=int, default=2000)
    patterns = parser.parse_args().patterns
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        result = made_up(Path(scratch), patterns)
        start = time.perf_counter()
        page = result.report(Path(scratch) / "report")
        written = duration(time.perf_counter() - start)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        title = f"{patterns:,} patterns, written in {written}; the page has"
        header(
            f"{title} {page.stat().st_size / 1e6:.1f} MB",
            "State",
            "Median of 7",
            "Slowest",
            "In sight",
        )
        for state, judged in (("New", False), ("All judged, none saved", True)):
            times, cards = zip(
                *(opened(browser, page.as_uri(), judged) for _ in range(7)), strict=True
            )
            row(state, duration(statistics.median(times)), duration(max(times)), min(cards))


if __name__ == "__main__":
    main()
