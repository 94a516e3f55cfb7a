"""A whole library as one immutable value, which a sync writes and every server reads."""

import msgspec
from msgspec import Struct

from apostil.pipelines.errors import PipelineError, Unreadable

FORMAT_VERSION = 2


class NewerFormat(PipelineError):
    """The snapshot was written by a later release."""

    code = "unavailable"


class FrontMatter(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a page declares about itself."""

    title: str = ""
    description: str = ""
    url: str = ""
    public: bool | None = None  # None leaves it to the sync
    groups: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    noindex: bool = False
    hidden: bool = False
    restricted_by: str = ""  # a field, other than our own, that made it private or gave its groups


class Audience(Struct, frozen=True, array_like=True, gc=False):
    """Who may read a page: these groups; with none, anyone if it is public, or else all who are signed in."""

    public: bool = False
    groups: tuple[str, ...] = ()


class Origin(Struct, frozen=True, array_like=True, gc=False):
    """The file that a page was read from."""

    sha256: str = ""
    size: int = 0
    mtime: int = 0  # seconds
    stamp: tuple[int, ...] = ()  # while the file has this one, it need not be opened


class Passage(Struct, array_like=True, gc=False):
    """What a search finds: `content[start:end]` of its page. A long section has several."""

    section: str
    start: int
    end: int
    context: str  # the title and the headings above it, which are searched with it
    digest: bytes  # of all that is searched, so that its vector outlives an edit elsewhere and a move
    terms: bytes  # see `terms.packed`
    vector: bytes = b""  # float16


class Page(Struct, array_like=True, gc=False):
    """One file of the library, as Markdown."""

    path: str
    title: str
    content: str
    passages: list[Passage]
    declared: FrontMatter
    origin: Origin = Origin()
    audience: Audience = Audience()
    versions: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()

    def text(self, passage: Passage) -> str:
        return self.content[passage.start : passage.end]


class EmbeddingModelId(Struct, frozen=True):
    """The embedding model that made a snapshot's vectors. No other can embed its queries."""

    name: str
    fingerprint: str
    folder: str = ""  # where its files lay on the machine of the sync


class Snapshot(Struct):
    """All the pages of a library, at one sync."""

    pages: list[Page] = []  # by path
    model_id: EmbeddingModelId | None = None
    outdated: bool = False  # made by an earlier release, so a sync must read every file again

    @property
    def embedded(self) -> bool:
        return bool(self.model_id) and all(passage.vector for page in self.pages for passage in page.passages)

    def encode(self) -> bytes:
        """Returns the bytes that `decode` reads."""
        return msgspec.msgpack.encode({"format": FORMAT_VERSION, "maker": self.model_id, "pages": self.pages})


class _Stored(Struct):
    format: int
    model_id: msgspec.Raw = msgspec.field(default=msgspec.Raw(), name="maker")
    pages: list[msgspec.Raw] = []


def decode(data: bytes) -> Snapshot:
    """Returns the snapshot as it was stored. Whatever serves it must use `upgrading.load`."""
    try:
        stored = msgspec.msgpack.decode(data, type=_Stored)
        if stored.format > FORMAT_VERSION:
            raise NewerFormat(
                f"The library has format version {stored.format}, but this Apostil reads up to "
                f"{FORMAT_VERSION}. Upgrade Apostil."
            )
        # Page by page, since one long call would keep every other thread waiting.
        page = msgspec.msgpack.Decoder(Page).decode
        model_id = msgspec.msgpack.decode(stored.model_id, type=EmbeddingModelId | None)
        return Snapshot([page(raw) for raw in stored.pages], model_id, stored.format < FORMAT_VERSION)
    except msgspec.DecodeError:
        raise Unreadable("The stored library is damaged. Run `apostil library sync` again.") from None


def is_skill(path: str) -> bool:
    """Returns whether a page is a `skill.md`, which tells an agent how to do something."""
    return path.rpartition("/")[2].lower() == "skill.md"
