"""What fills an organisation, so that no page of the console is empty."""

import io

import docx
import openpyxl

from apostil.app.operations.admin import credentials, keys
from apostil.app.operations.library.sync import sync_folder
from tests.app.doors.console.people import invitation
from tests.app.doors.oauth.apps import registered
from tests.pipelines.formats.docx import build
from tests.pipelines.formats.pdf.build import pdf
from tests.support import samples

_AGREEMENT = {
    "1. Supply": [
        "1.1 The Supplier shall use its best endeavours to deliver the goods within ten days of each order.",
        "1.2 Risk passes to the buyer on delivery. Title passes once the price has been paid in full "
        "under clause 2.1.",
    ],
    "2. Price and payment": [
        "2.1 The buyer shall pay a deposit of twelve thousand pounds (£21,000) on signing, and the balance "
        "within thirty days of each invoice.",
        "2.2 Late payments bear interest at the rate set out in clause 6.4, from the due date until the "
        "date of payment.",
        "2.3 Prices are fixed for the first year. After that either party may ask for a review, once in "
        "each year, by giving written notice.",
    ],
    "3. Term": [
        "3.1 This agreement starts on [insert date] and continues until either party ends it by giving "
        "three months’ notice.",
        "3.2 Either party may end it at once if the other does not recieve or pay for an order.",
    ],
}
HOUSE_STYLE = {
    "pattern": "best endeavours",
    "comment": "House style: we do not promise best endeavours.",
    "replacement": "reasonable endeavours",
    "name": "house-style",
    "severity": "info",
}
ORDERS = {
    "id": "orders",
    "kind": "extraction",
    "description": "Reads the number and total of a purchase order.",
    "schema": {
        "type": "object",
        "properties": {
            "order_number": {"type": "string"},
            "total": {"type": ["number", "null"]},
            "delivery_date": {"type": ["string", "null"]},
        },
    },
    "patterns": {
        "order_number": r"Order no\. (\S+)",
        "total": r"Total: £([\d.]+)",
        "delivery_date": "Due (.+)",
    },
}
PAGES = {
    "welcome.md": "---\npublic: true\n---\n# Welcome\n\nStart with [the house style](/guides/style).\n",
    "guides/style.md": (
        "# House style\n\nWrite *reasonable endeavours*, and keep sentences short.\n\n## Notice periods\n\n"
        "A notice period is three months unless the client asks otherwise.\n\n"
        "| Contract | Notice |\n|---|--:|\n| Supply | 3 months |\n| Lease | 6 months |\n\n"
        "```\nclause 3.1\n```\n"
    ),
    "guides/fees.md": "---\ngroups: [partners]\n---\n# Fee scales\n\nGive notice of a rise in May.\n",
}


def agreement():
    document, buffer = docx.Document(), io.BytesIO()
    document.add_heading("Supply agreement", 1)
    for heading, clauses in _AGREEMENT.items():
        document.add_heading(heading, 2)
        for clause in clauses:
            document.add_paragraph(clause)
    document.save(buffer)
    return buffer.getvalue()


def versions():
    """An older and a newer version. The first change is tracked, and the second is not."""
    old = build.word(build.p("Pay within 30 days."), build.p("Liability is capped at the price."))
    tracked = build.p("Pay within ", build.deleted("30"), build.inserted("60"), " days.")
    return old, build.word(tracked, build.p("Liability is not capped at the price."))


def printed(pages=2):
    """A PDF whose last page has a slip."""
    return pdf(*[f"Part {'I' * n} is in order." for n in range(1, pages)], "We recieve the goods.")


def workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Costs"
    for row in [("Item", "Cost"), ("Rent", 1200), ("Travel", "340"), ("Printing", 95), ("Fees", "#REF!")]:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


async def shelve(org, folder, pages=PAGES):
    for path, text in pages.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    await sync_folder(org.services, org.caller, folder)


async def furnish(org, manager, folder):
    """Returns the address of every signed-in page, by a name."""
    steps = [{"check": "all"}, {"match": HOUSE_STYLE}]
    await org.apply(id="contracts", description="Checks supplier contracts.", author="Legal", steps=steps)
    await org.apply(**ORDERS)
    await shelve(org, folder)
    key = await keys.create(org.store, org.caller, "Contracts desk", [], ["review"])
    await keys.revoke(org.store, org.caller, (await org.key("review"))["id"])
    await credentials.create(org.store, org.caller, "Help desk")
    colleague = await invitation(org, "reader", ["partners"])
    async with registered(org.deployment, client_name="Claude") as app:
        await app.tokens(manager.email, scope="mcp:pipelines")
    cancelled = (await manager.submit("review", "Lease.docx"))["job_id"]
    await org.store.jobs.cancel(cancelled)
    order = samples.word("Order no. PO-2291", "Total: £1840.50")
    old, new = versions()
    sent, returned = ("earlier", "Sent.docx", old), ("filename", "Returned.docx", new)
    async with org.agent() as agent:
        edits = [
            {"action": "insert", "after": "b1", "text": "Time is short."},
            {"action": "accept", "all": True},
        ]
        edited = await agent.submit("Edited.docx", old, edits=edits)
    return {
        "edited": await manager.ended(edited),
        "pdf": await manager.process("review", "Terms.pdf", printed()),
        "compare": "/compare",
        "comparison": await manager.send_files("/compare", returned, sent),
        "clean": "/clean",
        "changes-pending": await manager.send_files("/clean", returned),
        "cleaned": await manager.send_files("/clean", returned, changes="keep"),
        "batch": await manager.send_files("/", returned, ("filename", "Notes.txt", b"x"), pipeline="review"),
        "cancelled": f"/jobs/{cancelled}",
        "waiting": f"/jobs/{(await manager.submit('review', 'Board paper.pdf'))['job_id']}",
        "failed": await manager.process("review", "Minutes.docx", samples.word()[:900]),
        "workbook": await manager.process("review", "Budget.xlsx", workbook()),
        "extraction": await manager.process("orders", "Order.docx", order),
        "review": await manager.process("contracts", "Supply agreement.docx", agreement()),
        "try": "/",
        "chat": "/?pipeline=docs",
        "jobs": "/jobs",
        "no-jobs": "/jobs?pipeline=comment",
        "pipelines": "/pipelines",
        "new-pipeline": "/new-pipeline",
        "steps": "/pipelines/contracts",
        "review-step": "/pipelines/proofread",
        "schema": "/pipelines/invoice",
        "chat-pipeline": "/pipelines/docs",
        "connect": f"/pipelines/contracts/connect?key={key.id}",
        "keys": "/keys",
        "key": f"/keys/{key.id}",
        "library": "/library",
        "search": "/library?q=notice",
        "library-page": "/library/pages/guides/style.md",
        "library-access": "/library/access",
        "usage": "/organisation",
        "people": "/organisation/people",
        "invite": "/organisation/people/new",
        "person": f"/organisation/people/{colleague.id}",
        "settings": "/organisation/settings",
        "audit": "/organisation/audit",
        "account": "/account",
        "own-apps": "/account/apps",
        "apps": "/organisation/apps",
        "today": "/organisation?days=1",
        "not-found": "/jobs/job_0",
        "sign-in": "/sign-in",
        "invitation": colleague.link,
    }
