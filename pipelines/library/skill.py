"""The `skill.md` of a library that has none: what it covers, and how an agent uses it."""

from collections.abc import Collection

from apostil.pipelines.library.snapshot import Page

PATH = "skill.md"
_MAX_PAGES = 100
_OPENING = """\
---
name: documentation
description: Answers questions from this team's documentation. Use it before answering from memory.
---

# Using this documentation

1. Ask `search_docs` in plain words. Each hit names a page and a section.
2. Read the page with `read_doc` before you rely on an excerpt.
3. For an exact name or message, use `query_docs_filesystem`, as in `rg -n "the words" /`.
4. Name the pages that your answer rests on, and say so when they do not hold the answer.

## Pages

"""


def generated(pages: Collection[Page]) -> str:
    """Returns a `skill.md` for these pages. Of a large library it lists those nearest the top."""
    chosen = sorted(pages, key=lambda page: page.path.count("/"))[:_MAX_PAGES]
    lines = [f"- `{page.path}`: {page.title}. {page.declared.description}".rstrip() for page in chosen]
    if len(pages) > len(chosen):
        lines.append(f"- and {len(pages) - len(chosen):,} more, which `list_docs` gives.")
    return _OPENING + ("\n".join(lines) or "There are none yet.") + "\n"
