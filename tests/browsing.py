"""Fixtures for reports in headless Chromium, opened from disk.

Tests import it before they name it as a plugin, hence PYTEST_DONT_REWRITE.
"""

import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, tmp_path):
    """A tab with an empty store. Any error, or request beyond the test's folder, fails."""
    context = browser.new_context(viewport={"width": 1366, "height": 650})
    problems, requests = [], []
    context.on("console", lambda message: problems.append(message.text))
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("request", lambda request: requests.append(request.url))
    yield context.new_page()
    context.close()
    problems += [url for url in requests if not url.startswith(f"{tmp_path.as_uri()}/")]
    assert not problems, problems


@pytest.fixture
def show(page, tmp_path):
    """Opens a result's report after moving it, and removing the images in photos/."""

    def open_report(result):
        moved = result.report(tmp_path / "report").parent.rename(tmp_path / "moved #1 é")
        shutil.rmtree(tmp_path / "photos", ignore_errors=True)
        page.goto((moved / "index.html").as_uri())
        return page

    return open_report


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def pixels(locator):
    locator.page.wait_for_load_state("networkidle")
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), dtype=float)
