"""What differs between the kinds of pipeline. Ask this table, and never test a kind's name."""

from typing import Literal, NamedTuple

Kind = Literal["document", "extraction", "chat"]


class KindTraits(NamedTuple):
    """What the pipelines of one kind take and give."""

    fields: frozenset[str]  # of `Definition`, beyond those that every kind has
    takes_files: bool = False  # it runs jobs; one that does not answers questions
    takes_images: bool = False
    makes_copy: bool = False  # so it takes a caller's annotations too


KINDS: dict[str, KindTraits] = {
    "document": KindTraits(
        frozenset({"steps", "skip_checks", "accept_words"}), takes_files=True, makes_copy=True
    ),
    "extraction": KindTraits(
        frozenset({"schema_", "instructions", "patterns", "invoice", "send_images", "include"}),
        takes_files=True,
        takes_images=True,
    ),
    "chat": KindTraits(frozenset({"instructions", "library"})),
}
