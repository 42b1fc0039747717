"""Running tasks on threads."""

import signal
import threading

import pytest

from cvpattern.runtime import Runner


@pytest.mark.parametrize("count", [1, 3])
def test_ctrl_c_does_not_wait_for_the_last_task(count):
    answered, released, ended = threading.Event(), threading.Event(), threading.Event()

    def task(number):
        if number == count - 1:
            answered.wait(10)
            released.wait(0.1)  # until the caller waits for this task
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            released.wait(10)
            ended.set()

    def progress(stage, done, total):
        if done == total - 1:
            answered.set()

    with pytest.raises(KeyboardInterrupt):
        list(Runner(2, progress).map("Testing", task, range(count), count))
    assert not ended.is_set()
    released.set()
