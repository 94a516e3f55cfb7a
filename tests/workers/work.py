"""What tests have a parser do. The parser imports this, so the project's root must be on its path."""

import os
import signal
import time

from apostil.pipelines import limits, read


def pid(progress):
    return os.getpid()


def sleep(progress, seconds):
    time.sleep(seconds)


def spin(progress, seconds, scanned_pages=0):
    limits.on_slow_work.get()(scanned_pages * limits.SECONDS_PER_SCAN)
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


def spin_in_a_fork(progress):
    if child := os.fork():
        os.waitpid(child, 0)
    spin(progress, 5)
    os._exit(0)


def hoard(progress, megabytes):
    held = b"x" * (megabytes << 20)
    time.sleep(1)
    return len(held)


def throw(progress, error):
    raise error


def die(progress):
    os.kill(os.getpid(), signal.SIGKILL)


def convert(progress, data, folder):
    limits.SECONDS_PER_CONVERSION = 1
    read(data, folder=folder)
