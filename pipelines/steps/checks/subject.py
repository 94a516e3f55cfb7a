"""The document as checks see it."""

from collections.abc import Iterable

from apostil.pipelines.document import Document


class Subject:
    def __init__(self, document: Document[object], accept_words: Iterable[str] = ()) -> None:
        self.document = document
        self.accepted = {word.casefold() for word in accept_words}
