"""Files in the data folder."""

import errno
import os
from pathlib import Path

import pytest

from apostil.storage.blobs.disk import DiskBlobs
from apostil.storage.errors import StorageError


@pytest.fixture
def blobs(tmp_path):
    (tmp_path / "scratch").mkdir()
    return DiskBlobs(tmp_path / "files", tmp_path / "scratch", tmp_path / "secret")


def test_every_file_and_each_folder_that_changed_is_synced_before_put_returns(blobs, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    blobs.put({f"jobs/a/{number}": b"x" for number in range(20)})
    assert synced == {path.stat().st_ino for path in (blobs.folder, *blobs.folder.rglob("*"))}


@pytest.mark.parametrize("failing", range(3))
def test_a_sync_that_fails_in_any_thread_fails_the_put(blobs, monkeypatch, failing):
    def fsync(descriptor):
        if os.fstat(descriptor).st_ino == (blobs.folder / str(failing)).stat().st_ino:
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(StorageError):
        blobs.put({str(number): b"x" for number in range(3)})


def test_a_file_is_private_and_one_that_is_replaced_stays_whole_for_its_reader(blobs, tmp_path):
    (made := Path(tmp_path, "scratch", "made")).write_bytes(b"old")
    blobs.put({"a": made})
    with blobs.local("a", tmp_path).open("rb") as reader:
        blobs.put({"a": b"new", "b": b""})
        assert (reader.read(), blobs.read("a")) == (b"old", b"new")
    assert {path.stat().st_mode & 0o777 for path in (made, *blobs.folder.iterdir())} == {0o600}
