"""The notes and threads of a sheet.

Each thread has a twin among the notes, which repeats its text for programs that know no threads.
"""

import copy
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from lxml import etree

from apostil.pipelines.document.a1 import Position
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.elements import (
    add_child,
    detach,
    ensured,
    is_true,
    iso_date,
    new_guid,
    new_root,
)
from apostil.pipelines.formats.package import Element, Package, WorkingCopy
from apostil.pipelines.formats.thread_fallback import reads_as_resolved
from apostil.pipelines.formats.xlsx.markup import area_named, shown, stored, string_in
from apostil.pipelines.formats.xlsx.rich_text import font_kinds
from apostil.pipelines.formats.xlsx.sheet import Sheet

_NOTES_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.comments+xml"
_THREADS = "http://schemas.microsoft.com/office/spreadsheetml/2018/threadedcomments"
_PERSONS_TYPE = "application/vnd.ms-excel.person+xml"
_PERSONS_LINK = "http://schemas.microsoft.com/office/2017/10/relationships/person"
REPLY = "\nReply:\n    "


class Post(NamedTuple):
    """A note, or one post of a thread."""

    position: Position
    number: int  # from 0, in its thread
    text: str
    author: str
    date: str = ""
    resolved: bool = False


class Persons:
    """The authors of a workbook's threads."""

    def __init__(self, package: Package, workbook: str) -> None:
        self._part = next(iter(opc.related(package, workbook, "person")), None)
        persons = package.xml(self._part).iter("{*}person") if self._part else ()
        self.names = {person.get("id", ""): shown(person.get("displayName", "")) for person in persons}


class PersonsWriter(Persons):
    """Adds authors to a workbook's threads."""

    def __init__(self, package: WorkingCopy, workbook: str) -> None:
        super().__init__(package, workbook)
        self._package, self._workbook = package, workbook

    def id_of(self, name: str) -> str:
        if known := next((key for key, other in self.names.items() if other == name), None):
            return known
        if not self._part:
            self._part = self._package.unused_name("xl/persons/person{}.xml")
            empty = new_root(_THREADS, "personList")
            opc.add_part(self._package, self._workbook, self._part, empty, _PERSONS_TYPE, _PERSONS_LINK)
        root, key = self._package.edit(self._part), new_guid()
        root.insert(
            0,
            add_child(
                root, "person", displayName=stored(name), id=key, userId=stored(name), providerId="None"
            ),
        )
        self.names[key] = name
        return key


class Comments:
    """The notes and threads of one sheet, by cell."""

    def __init__(self, package: Package, sheet: Sheet, persons: Persons) -> None:
        self._package, self._sheet, self._persons = package, sheet, persons
        self._notes_part, self._threads_part = sheet.related("comments"), sheet.related("threadedComment")
        self._notes: dict[Position, Element] = {}
        self.threads: dict[Position, list[Element]] = defaultdict(list)
        if self._notes_part:
            self._notes = {_position(note): note for note in package.xml(self._notes_part).iter("{*}comment")}
        if self._threads_part:
            for post in package.xml(self._threads_part).iterfind("{*}threadedComment[@ref]"):
                self.threads[_position(post)].append(post)

    def __iter__(self) -> Iterator[Post]:
        """Yields each note and each post of a thread, cell by cell."""
        authors = self._package.xml(self._notes_part).iter("{*}author") if self._notes_part else ()
        names = {str(index): shown(author.text or "") for index, author in enumerate(authors)}
        for position in sorted({*self._notes, *self.threads}):
            if position not in self.threads and (text := self.note(position)).strip():
                author = names.get(self._notes[position].get("authorId", ""), "")
                yield Post(position, 0, text, author, resolved=reads_as_resolved(text))
            for number, post in enumerate(thread := self.threads.get(position, [])):
                author = self._persons.names.get(post.get("personId", ""), "")
                resolved = is_true(thread[0].get("done"))
                yield Post(position, number, _said(post), author, iso_date(post.get("dT"), 0), resolved)

    def note(self, position: Position) -> str:
        """Returns the text of a cell's note, which may be the twin of its thread."""
        text = self._notes[position].find("{*}text") if position in self._notes else None
        return "" if text is None else shown(string_in(text))

    def texts(self, position: Position) -> list[str]:
        return [*map(_said, self.threads[position])] if position in self.threads else [self.note(position)]


class CommentsWriter(Comments):
    """Changes the notes and threads of one sheet."""

    _package: WorkingCopy
    _persons: PersonsWriter

    def add(self, position: Position, texts: list[str], author: str) -> None:
        """Adds comments: as replies where the cell has a thread, and otherwise at the end of its note."""
        if position in self.threads:
            self._reply(position, texts, author)
        else:
            gap = "\n\n" if self.note(position) else ""
            self._extend(position, author, gap + author, ":\n" + "\n\n".join(texts))

    def remove(self, position: Position, number: int) -> None:
        """Removes a note, or a post of a thread. A thread's later posts must go before its earlier ones."""
        if (note := self._notes.get(position)) is not None and self._notes_part:
            self._package.edit(self._notes_part)
            if number:
                ensured(note, "text").clear()
            else:
                detach(self._notes.pop(position))
        if position in self.threads and self._threads_part:
            self._package.edit(self._threads_part)
            for post in (thread := self.threads[position])[number : number + 1 if number else None]:
                thread.remove(post)
                detach(post)
            if not thread:
                del self.threads[position]

    def set_resolved(self, position: Position, *, resolved: bool) -> None:
        assert self._threads_part is not None
        self._package.edit(self._threads_part)
        self.threads[position][0].set("done", str(int(resolved)))

    def tidy(self, positions: set[Position]) -> set[Position]:
        """Finishes the removals from these cells, and returns those that are left without a note."""
        for position in positions & self._notes.keys():
            if not self.note(position):
                self._extend(position, "", "", self._twin(position))
        for part, left in ((self._notes_part, self._notes), (self._threads_part, self.threads)):
            if part and not left:
                opc.remove_part(self._package, self._sheet.part, part)
        return positions - self._notes.keys()

    def _twin(self, position: Position) -> str:
        return "[Threaded comment]\n\nComment:\n    " + REPLY.join(self.texts(position))

    def _reply(self, position: Position, texts: list[str], author: str) -> None:
        assert self._threads_part is not None
        root, thread = self._package.edit(self._threads_part), self.threads[position]
        first = thread[0].get("parentId") or thread[0].get("id", "")
        twin = "" if self.note(position) else self._twin(position)
        self._extend(position, f"tc={first}", "", twin + "".join(REPLY + text for text in texts))
        now, person = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}.00", self._persons.id_of(author)
        for text in texts:
            cell = cell_name(*position)
            post = add_child(
                root, "threadedComment", ref=cell, dT=now, personId=person, id=new_guid(), parentId=first
            )
            add_child(post, "text").text = stored(text)
            thread[-1].addnext(post)
            thread.append(post)

    def _extend(self, position: Position, author: str, heading: str, body: str) -> None:
        listing = self._listing
        if position not in self._notes:
            cell = cell_name(*position)
            self._notes[position] = add_child(listing, "comment", ref=cell, authorId=self._author_id(author))
        text = ensured(self._notes[position], "text")
        # No run starts or ends in white space: that would need xml:space, which the schema does not allow.
        if earlier := text.findall("{*}r/{*}t") or text.findall("{*}t"):
            runs = text.findall("{*}r")
            if runs and any(map(font_kinds, runs[-1].iterchildren("{*}rPr"))):  # ours must not be struck too
                runs[-1].addnext(run := _run(text, (heading + body).strip(), bold=False))
                run[-1].text = f"_x000A__x000A_{run[-1].text}"
            else:
                earlier[-1].text = (earlier[-1].text or "") + stored(heading + body.rstrip())
            return
        text.insert(0, _run(text, body.rstrip(), bold=False))
        if heading:
            text.insert(0, _run(text, heading, bold=True))

    @cached_property
    def _listing(self) -> Element:
        """The list of notes, in a part that will be saved."""
        package = self._package
        if not self._notes_part:
            self._notes_part = package.unused_name("xl/comments{}.xml")
            root = new_root(etree.QName(self._sheet.frame).namespace or "", "comments")
            opc.add_part(package, self._sheet.part, self._notes_part, root, _NOTES_TYPE, "comments")
        root = package.edit(self._notes_part)
        self._authors = ensured(root, "authors")
        self._author_ids = {
            a.text: str(index) for index, a in enumerate(self._authors.iterchildren("{*}author"))
        }
        return ensured(root, "commentList")

    def _author_id(self, author: str) -> str:
        if stored(author) not in self._author_ids:
            self._author_ids[stored(author)] = str(len(self._authors.findall("{*}author")))
            add_child(self._authors, "author").text = stored(author)
        return self._author_ids[stored(author)]


def _position(comment: Element) -> Position:
    return area_named(comment.get("ref")).corner


def _said(post: Element) -> str:
    return shown(post.findtext("{*}text") or "")


def _run(parent: Element, text: str, *, bold: bool) -> Element:
    parent.append(run := copy.copy(_blank_run(str(parent.tag), bold=bold)))
    run[-1].text = stored(text)
    return run


@lru_cache(maxsize=8)
def _blank_run(parent_tag: str, *, bold: bool) -> Element:
    run = new_root(etree.QName(parent_tag).namespace or "", "r")
    font = add_child(run, "rPr")
    if bold:
        add_child(font, "b")
    add_child(font, "sz", val="9")
    add_child(font, "color", indexed="81")
    add_child(font, "rFont", val="Tahoma")
    add_child(font, "family", val="2")
    add_child(run, "t")
    return run
