import time

import pytest


@pytest.fixture
def tokyo(monkeypatch):
    """Sets the local time nine hours ahead of UTC."""
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()
