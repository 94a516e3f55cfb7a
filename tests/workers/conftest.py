from pathlib import Path

import pytest

from apostil.workers.parsers.fork_server import ForkServer


@pytest.fixture
def fork_server(monkeypatch):
    """One whose parsers can do what `work.py` has."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    with ForkServer(lazy=True) as server:
        yield server
