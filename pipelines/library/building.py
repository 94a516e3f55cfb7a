"""Builds a snapshot from a folder, redoing only what differs from the snapshot before."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from apostil.pipelines.errors import PipelineError
from apostil.pipelines.library.embedding import Embedder, NoEmbeddings, full_name
from apostil.pipelines.library.folder import Folder, contents, is_unchanged
from apostil.pipelines.library.navigation import Navigation
from apostil.pipelines.library.pages import DOCUMENTS, searched_text, text_page
from apostil.pipelines.library.snapshot import Audience, FrontMatter, Origin, Page, Snapshot
from apostil.pipelines.limits import CORES

BuildProgress = Callable[[str, int, int], None]  # the stage, and how many of how many are done


class LibraryBuild:
    """The making of one snapshot. It takes over the old snapshot's pages, and changes them.

    Call `read_texts`, then `add` or `fail` for each of `documents`, then `finish`.
    """

    def __init__(self, root: Path, old: Snapshot, *, public: bool, report: BuildProgress) -> None:
        folder = Folder(root)
        self._old, self._public, self._report = old, public, report
        self._navigation = Navigation(folder)
        self._files = folder.files()
        self._entries = {path: entry for path in self._files if (entry := self._navigation.entry(path))}
        self._done = 0
        self.pages: dict[str, Page] = {}
        self.documents: list[str] = []  # new or changed, and waiting for a format's reader
        self.problems = folder.problems
        self.warnings: list[tuple[str, str]] = []
        self.left_out = len(self._files) - len(self._entries)
        self.embedded = 0

    def read_texts(self) -> None:
        """Adds the text files and the unchanged documents, and lists the others in `documents`."""
        known = {page.path: page for page in self._old.pages if not self._old.outdated}
        for path in self._entries:
            try:
                self._read(path, known.get(path))
            except PipelineError as error:
                self.fail(path, str(error))

    def contents(self, path: str) -> tuple[bytes, Origin]:
        """Returns the bytes of a page's file, and what identifies them."""
        return contents(self._files[path])

    def fail(self, path: str, cause: str) -> None:
        """Records why a file cannot be read. Its old page goes too: the change may have restricted it."""
        self.problems[path] = cause
        self._advance()

    def add(self, page: Page, origin: Origin, warnings: Sequence[str] = ()) -> None:
        """Adds a page with its audience, unless its front matter leaves it out."""
        self._advance()
        declared, entry = page.declared, self._entries[page.path]
        if declared.noindex or (declared.hidden and not self._navigation.indexes_all):
            self.left_out += 1
            return
        self.warnings += [(page.path, warning) for warning in warnings]
        public = (self._public and not entry.private) if declared.public is None else declared.public
        if declared.restricted_by and (declared.groups or self._public):
            self.warnings.append((page.path, _restriction_warning(declared)))
        self.pages[page.path] = replace(
            page,
            origin=origin,
            audience=Audience(public, declared.groups),
            versions=declared.versions or tuple(sorted(entry.versions)),
            languages=declared.languages or tuple(sorted(entry.languages)),
        )

    def finish(self, model: str) -> tuple[Snapshot, str | None]:
        """Embeds the new passages. Returns the snapshot, and why it has no vectors if it has none."""
        new = Snapshot([self.pages[path] for path in sorted(self.pages)], self._old.model_id)
        vectors = {p.digest: p.vector for page in self._old.pages for p in page.passages if p.vector}
        try:
            embedder, problem = Embedder(full_name(model), new.model_id), None
        except NoEmbeddings as error:
            embedder, problem = None, str(error)
        if embedder:
            if not new.model_id or new.model_id.fingerprint != embedder.model_id.fingerprint:
                vectors = {}
            new.model_id = embedder.model_id
            self._embed(embedder, vectors)
        elif new.model_id and new.model_id.name != full_name(model):
            new.model_id, vectors = None, {}
        for page in new.pages:
            for passage in page.passages:
                passage.vector = vectors.get(passage.digest, b"")
        return new, None if new.embedded else problem

    def _read(self, path: str, known: Page | None) -> None:
        if known and is_unchanged(self._files[path], known.origin):
            self.add(known, known.origin)
            return
        data, origin = self.contents(path)
        if known and known.origin.sha256 == origin.sha256:
            self.add(known, origin)
        elif path.lower().endswith(DOCUMENTS):
            self.documents.append(path)
        else:
            self.add(text_page(path, data), origin)

    def _advance(self) -> None:
        self._done += 1
        self._report("reading", self._done, len(self._entries))

    def _embed(self, embedder: Embedder, vectors: dict[bytes, bytes]) -> None:
        texts = {
            passage.digest: searched_text(page, passage)
            for page in self.pages.values()
            for passage in page.passages
            if passage.digest not in vectors
        }
        with ThreadPoolExecutor(CORES) as pool:
            for digest, vector in zip(texts, pool.map(embedder, texts.values()), strict=True):
                vectors[digest] = vector.astype("<f2").tobytes()
                self.embedded += 1
                self._report("embedding", self.embedded, len(texts))


def _restriction_warning(declared: FrontMatter) -> str:
    effect = f"is only for the groups {', '.join(declared.groups)}" if declared.groups else "is not public"
    return f"`{declared.restricted_by}` looks meant to restrict the page, so it {effect}."
