import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from apostil.pipelines import forks, formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.errors import Unreadable
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.pdf.build import large_pdf
from tests.support.deployment import eventually

HERE = os.getpid()


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(forks, "_WORTH_A_FORK", 1e-12)


def placed(number):
    return number, os.getpid()


@pytest.mark.parametrize(
    ("count", "cores", "processes"), [(0, 3, 0), (5, 3, 1), (6, 3, 2), (99, 0, 1), (99, 3, 4)]
)
def test_results_come_in_order_from_no_more_cores_than_are_spare(eager, count, cores, processes):
    results = list(forks.shared(placed, count, cores))
    assert [number for number, _ in results] == list(range(count))
    assert len({process for _, process in results}) == processes


def test_the_share_of_a_fork_that_dies_is_done_all_the_same(eager):
    def work(number):
        if number > 20 and os.getpid() != HERE:
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert list(forks.shared(work, 50, 2)) == list(range(50))


def test_an_error_in_a_fork_is_raised_as_it_would_be_without_one(eager):
    def work(number):
        if number == 5:
            raise Unreadable("Page 6.")

    with pytest.raises(Unreadable, match="Page 6"):
        list(forks.shared(work, 50, 2))


def test_closing_ends_a_fork_that_hangs(eager):
    def work(number):
        time.sleep(600 * (number > 5))
        return os.getpid()

    with closing(forks.shared(work, 50, 1)) as results:
        *_, fork = (next(results) for _ in range(6))
    assert not psutil.pid_exists(fork)


def test_forks_die_with_a_parser_that_is_killed():
    program = "import time; from apostil.pipelines.forks import shared; "
    program += "list(shared(lambda n: time.sleep(0.01 if n < 4 else 600), 1000, 1))"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parser:
        eventually(psutil.Process(parser.pid).children)
        parser.kill()
        assert parser.communicate(timeout=10)[0] == b""  # the fork holds this pipe for as long as it lives


def test_a_shared_pdf_is_read_and_annotated_like_any_other(eager):
    data = large_pdf(30, 1)
    alone, together = formats.read(data), formats.read(data, spare_cores=3)
    assert (together.blocks, together.parts) == (alone.blocks, alone.parts)
    findings = [Finding("Why?", block.text) for block in alone.blocks[-40:] if block.story == "body"]
    assert all(entry.placed for entry in annotate(together, findings, "Legal").annotations)
