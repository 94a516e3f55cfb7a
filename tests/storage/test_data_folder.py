"""Which folders Apostil takes as its data folder."""

import pytest

from apostil.storage.errors import StorageError
from apostil.storage.location import Location
from apostil.storage.store import open_store


def state(folder):
    return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in folder.glob("**/*")}


@pytest.mark.parametrize("name", ["files/taxes.pdf", "scratch/notes.txt", ".profile", "format", "format/a"])
async def test_a_folder_that_holds_other_things_is_refused_untouched(tmp_path, name):
    (path := tmp_path / "home" / name).parent.mkdir(parents=True)
    path.write_bytes(b"mine \xff")
    before = state(tmp_path)
    with pytest.raises(StorageError, match=r"holds other things.*APOSTIL_DATA_DIR"):
        async with open_store(Location(tmp_path / "home")):
            pass
    assert state(tmp_path) == before


async def test_a_new_disk_counts_as_empty_and_is_ours_from_then_on(tmp_path):
    (tmp_path / "lost+found").mkdir()
    for _ in range(2):
        async with open_store(Location(tmp_path)):
            (tmp_path / "backup.tar.gz").touch()
    assert (tmp_path / "format").read_text() == "2\n"
