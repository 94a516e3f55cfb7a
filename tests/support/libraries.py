"""Folders of pages, and libraries made of them."""

from functools import cache

import pytest
from msgspec import to_builtins

from apostil.app.operations.library.sync import sync_folder
from apostil.app.settings import Settings
from apostil.pipelines.library.building import LibraryBuild
from apostil.pipelines.library.embedding import Embedder, NoEmbeddings
from apostil.pipelines.library.snapshot import Snapshot

MODEL = Settings.model_fields["embedding_model"].default


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def page(text, **front_matter):
    return "---\n" + "".join(f"{name}: {value}\n" for name, value in front_matter.items()) + f"---\n{text}\n"


def built(folder, files, *, old=None, public=False, model="none"):
    """The build and its snapshot, for a folder of text files."""
    build = LibraryBuild(write(folder, files), old or Snapshot(), public=public, report=lambda *_: None)
    build.read_texts()
    return build, build.finish(model)[0]


async def sync(org, folder, files, **options):
    return to_builtins(await sync_folder(org.services, org.caller, write(folder, files), **options))


@cache
def real_embedder():
    try:
        return Embedder(MODEL)
    except NoEmbeddings as error:
        pytest.skip(str(error))
