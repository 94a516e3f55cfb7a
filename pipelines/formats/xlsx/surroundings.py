"""A sheet's text outside its cells and drawings: validation messages, headers and footers."""

import re
from collections.abc import Iterator

from apostil.pipelines.document import Block, MarkKind, Story
from apostil.pipelines.document.a1 import Address
from apostil.pipelines.formats.elements import is_true, local_name
from apostil.pipelines.formats.xlsx.markup import area_named, shown
from apostil.pipelines.formats.xlsx.rich_text import Kinds, joined, moved
from apostil.pipelines.formats.xlsx.sheet import Sheet

_HEADER_CODE = re.compile(r'(&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|P[+-]\d+|.))', re.DOTALL)
_HEADER_MEANINGS = {"&&": "&", "&P": "#", "&N": "#"}
_HEADER_SWITCHES: dict[str, MarkKind] = {"&S": "struck", "&X": "raised", "&Y": "lowered"}
_ONLY_IF = {"even": "differentOddEven", "firs": "differentFirst"}
_MESSAGES = {"prompt": "showInputMessage", "error": "showErrorMessage"}  # and the flag that shows each


def validation_messages(sheet: Sheet) -> Iterator[tuple[Address, Block]]:
    """Yields what Excel says when a cell is chosen or gets a wrong value, with the first such cell."""
    for rule in sheet.frame.iter("{*}dataValidation"):
        cells = rule.get("sqref") or rule.findtext("{*}sqref") or ""
        for name, flag in _MESSAGES.items():
            if rule.get(name, "").strip() and is_true(rule.get(flag)) and re.match(r"\$?[A-Z]+\$?\d", cells):
                area = area_named(cells)
                text = shown("\n".join(filter(None, (rule.get(f"{name}Title"), rule.get(name)))))
                hidden = sheet.hidden or (" " not in cells and sheet.hides_all(area))
                block = Block(text, sheet.location(*area.corner), None, "validation message", hidden)
                yield Address(sheet.index, *area.corner), block


def headers_and_footers(sheet: Sheet) -> Iterator[Block]:
    for holder in sheet.frame.iterchildren("{*}headerFooter"):
        for line in holder.iterchildren("{*}*"):
            name = local_name(line)
            story: Story = "header" if name.endswith("Header") else "footer"
            unused = name[:4] in _ONLY_IF and not is_true(holder.get(_ONLY_IF[name[:4]]))
            for whole, marks in map(joined, _sections(shown(line.text or ""), sheet.name)):
                if any(map(str.isalnum, text := whole.strip())) and text != sheet.name:
                    yield Block(
                        text,
                        f"{story} of {sheet.name}",
                        story=story,
                        hidden=unused or sheet.hidden,
                        marks=moved(marks, len(whole.lstrip()) - len(whole), len(text)),
                    )


def _sections(line: str, sheet_name: str) -> Iterator[list[tuple[str, Kinds]]]:
    """Yields the runs of a header's left, centre and right section, with its codes carried out."""
    meanings = {**_HEADER_MEANINGS, "&A": sheet_name}
    runs: list[tuple[str, Kinds]] = []
    kinds: set[MarkKind] = set()
    for index, piece in enumerate(_HEADER_CODE.split(line)):
        if index % 2 and piece in {"&L", "&C", "&R"}:
            yield runs
            runs, kinds = [], set()
        elif index % 2 and (kind := _HEADER_SWITCHES.get(piece)):
            kinds = (kinds ^ {kind}) & {kind, "struck"} if kind != "struck" else kinds ^ {kind}
        else:
            runs.append((meanings.get(piece[:2], "") if index % 2 else piece, tuple(sorted(kinds))))
    yield runs
