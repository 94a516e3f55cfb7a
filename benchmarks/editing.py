"""How the processor time of edits grows with their number, and that of cleaning with the document.

python -m benchmarks.editing
"""

import gc
import time

from apostil.pipelines import EditRequest, annotate, clean, read
from tests.pipelines.formats.docx import build
from tests.pipelines.formats.odf import build as odf
from tests.pipelines.formats.samples import LARGE

SIZES = {"docx": 10_000, "xlsx": 100_000, "pptx": 200, "pdf": 200, "odt": 10_000, "ods": 25_000, "odp": 1000}


def seconds(work, *arguments, **options):
    """Returns the best of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times)


def word_contract(count):
    """Returns a contract with a change and a comment in each clause."""
    clauses = []
    for n in range(1, count + 1):
        days = build.deleted("sixty", 2 * n) + build.inserted("thirty", key=2 * n + 1)
        clauses.append(build.item(build.runs(f"Sum {n} is due in ", days, build.commented(n, " days."))))
    comments = "".join(build.comment(n, "Why?") for n in range(1, count + 1))
    return build.word(*clauses, numbering=build.clauses() + build.instance(), comments=comments)


def odt_contract(count):
    """Returns the same as a text document."""
    clauses, regions = [], []
    for n in range(1, count + 1):
        regions += odf.region(f"d{n}", "deletion", odf.p("sixty")), odf.region(f"i{n}", "insertion")
        days, why = odf.gone(f"d{n}") + odf.marked(f"i{n}", "thirty"), odf.comment("Why?")
        clauses.append(odf.p(f"Sum {n} is due in {days} days.{why}"))
    return odf.odt(odf.tracked(*regions) + odf.listed(*clauses, attributes='text:style-name="Clauses"'))


def edit(n):
    choices = [
        EditRequest("insert", after=f"b{n}", text=f"A **new** clause {n}."),
        EditRequest("delete", block=f"b{n}"),
        *(EditRequest(action, id=f"r{2 * n - 1}") for action in ("accept", "reject")),
        *(EditRequest(action, id=f"c{n}") for action in ("resolve", "remove")),
        EditRequest("reply", id=f"c{n}", comment="Agreed."),
    ]
    return choices[n % len(choices)]


def editing(data, edits):
    """Reads the file anew for each run, since an ODT writer uses up the tree that was parsed."""
    documents = [read(data) for _ in range(3)]
    return seconds(lambda: annotate(documents.pop(), edits=edits))


def main():
    gc.set_threshold(500_000)  # as in a parser
    edits = [edit(n) for n in range(1, 5001)]
    for kind, contract in (("docx", word_contract), ("odt", odt_contract)):
        short, long = contract(500), contract(5000)
        many, same, tenth = editing(long, edits), editing(long, edits[::10]), editing(short, edits[:500])
        ratios = f"{many / same:.1f}x 500, {many / tenth:.1f}x 500 in a tenth of the text"
        print(f"5,000 edits in {kind}: {many:.2f} s, {ratios}")
    for kind, size in SIZES.items():
        small, large = (seconds(clean, read(LARGE[kind](one, 1))) for one in (size // 10, size))
        print(f"clean {kind} {size:,}: {large:.2f} s, {large / small:.1f}x a tenth")


if __name__ == "__main__":
    main()
