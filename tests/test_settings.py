import os
import threading
import warnings
from contextlib import contextmanager

import cv2
import pytest
from PIL import Image, ImageFile

from cvpattern._util.settings import library_settings

OURS = (1, None, False)


def current():
    return cv2.getNumThreads(), Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES


@pytest.fixture
def users(monkeypatch):
    threads = cv2.getNumThreads()
    cv2.setNumThreads(3)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1234)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    yield current()
    cv2.setNumThreads(threads)


@contextmanager
def call_on_another_thread():
    entered, leave = threading.Event(), threading.Event()

    def call():
        with library_settings():
            entered.set()
            leave.wait()

    thread = threading.Thread(target=call)
    thread.start()
    entered.wait()
    try:
        yield
    finally:
        leave.set()
        thread.join()


def test_settings_are_restored_after_an_error(users):
    filters = list(warnings.filters)
    with pytest.raises(KeyError), library_settings(), library_settings():
        raise KeyError
    assert (current(), warnings.filters) == (users, filters)


def test_settings_last_until_the_last_call_ends(users):
    first = library_settings()
    first.__enter__()
    with call_on_another_thread():
        first.__exit__(None, None, None)
        assert current() == OURS
    assert current() == users


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_calls(users):
    with call_on_another_thread():
        child = os.fork()
        if child == 0:
            good = False
            try:
                before = current()
                with library_settings():
                    during = current()
                good = (before, during, current()) == (users, OURS, users)
            finally:
                os._exit(0 if good else 1)
        assert os.waitpid(child, 0)[1] == 0
