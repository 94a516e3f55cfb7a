"""Has the release of format version 1 write the data folder and the backup that `test_version_1` opens.

Run it in a checkout of that release (commit 7865410), whose test helpers it imports:

    PYTHONPATH=. .venv/bin/python THIS_FILE

It replaces the files beside it. `answers.json` has the keys, the ids and what the release answered.
"""

import asyncio
import json
import tarfile
from pathlib import Path

from tests.deployment import Deployment, connect, eventually
from tests.pipelines.formats.docx.build import comment, commented, p, section, word
from tests.pipelines.formats.pdf.build import Sheet, pdf, show
from tests.pipelines.formats.samples import RICH
from tests.stand_ins.model import StandIn, extracted

HERE = Path(__file__).parent
TWICE = "The Buyer pays within 30 days."
# Its comment was a block, and its empty paragraphs were none, so later ids differ from today's.
CONTRACT = word(
    p(commented(1, "Supply agreement")),
    p(),
    p(),
    p(),
    p(TWICE),
    p(TWICE),
    p("The Supplier shall use best endeavours, and marshall what it shall need."),
    section("header1"),
    comments=comment(1, "Is this final?"),
    header1=p("Strictly confidential"),
)
ON_THE_CONTRACT = [
    {"quote": "30 days", "comment": "Too long.", "block": "b4"},
    {"quote": "best endeavours", "comment": "House style.", "replacement": "reasonable endeavours"},
    {"quote": "best endeavours", "comment": "Or this.", "replacement": "all efforts"},
    {"quote": "shall", "comment": "Will?", "occurrence": 3},
    {"quote": "Supply agreement", "comment": "Is this final?"},
    {"quote": "confidential", "comment": "Still?", "replacement": "private"},
    {"quote": "no such words", "comment": "Lost."},
]
QUOTES = {
    "xlsx": "Travel",
    "pptx": "Ahead of plan",
    "pdf": "Either party",
    "odt": "without set-off",
    "ods": "Total",
    "odp": "Right column",
}
ORDER = pdf(Sheet(show("Order A-17\nTotal 1,234.50")))
PIPELINES = {
    "orders.yaml": "id: orders\nkind: extraction\nexposed: true\n"
    "schema: {type: object, properties: {total: {type: string}}}",
    "style.yaml": "id: style\nkind: document\nexposed: true\nauthor: Legal\n"
    "steps: [{match: {pattern: Buyer, comment: Say Customer.}}, {check: all}]",
}


async def finished_jobs(deployment, key):
    answers = {}

    async def keep(name, pipeline, filename, data, **arguments):
        async with connect(deployment.endpoint(pipeline), key) as agent:
            job_id = await agent.submit(filename, data, **arguments)
            status = await agent.ended(job_id)
            result = await agent.result(job_id) if status["status"] == "succeeded" else {}
        result = {field: value for field, value in result.items() if not field.endswith(("_url", "_at"))}
        answers[name] = {"pipeline": pipeline, "status": status, "result": result}

    await keep("contract", "comment", "contract.docx", CONTRACT, annotations=ON_THE_CONTRACT)
    await keep("style", "style", "contract.docx", CONTRACT, idempotency_key="once")
    for kind, quote in QUOTES.items():
        annotation = {"quote": quote, "comment": "Check this.", "replacement": "Other words"}
        await keep(kind, "comment", f"sample.{kind}", RICH[kind](), annotations=[annotation])
    await keep("extraction", "orders", "order.pdf", ORDER)
    await keep("failed", "comment", "cut.docx", CONTRACT[:900])
    return answers


async def unfinished_jobs(deployment, key):
    annotations = [
        {"quote": "30 days", "comment": "Shorter.", "replacement": "14 days", "block": "b4"},
        {"quote": "[b3] The Buyer", "comment": "Who?"},
    ]
    async with connect(deployment.endpoint("comment"), key) as agent:
        return {
            "queued": await agent.submit("contract.docx", CONTRACT, annotations=annotations),
            "awaiting": await agent.call(
                "submit_document", filename="late.docx", supporting_documents=[{"filename": "notes.txt"}]
            ),
        }


def without_traces(member):
    """Leaves out the logs and locks, and the maker's user name."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith((".log", ".lock")) else member


async def main():
    with StandIn(extracted({"total": "1234.50"}, {"/total": "1,234.50"}), "For one hour [1].") as model:
        settings = {name.removeprefix("APOSTIL_").lower(): v for name, v in model.environment().items()}
        with Deployment(**settings) as deployment:
            folder = deployment.folder
            (folder / "pages").mkdir()
            (folder / "pages/links.md").write_text("# Links\nA link lasts one hour.\n")
            for name, text in PIPELINES.items():
                (folder / name).write_text(text)
            server = deployment.serve("--workers", 1)
            # The longest retention, or the sweeper would delete the jobs as soon as a test opened them.
            deployment.cli("orgs", "set", "default", "--credits", 100, "--retention-days", 36_500)
            deployment.cli("pipelines", "apply", *PIPELINES)
            deployment.cli("library", "sync", "pages", "--public")
            allowed = [f"--pipeline={name}" for name in ("comment", "style", "orders", "docs")]
            key = deployment.cli("keys", "create", "test", "--scope", "mcp", *allowed)["key"]
            answers = {"key": key, "finished": await finished_jobs(deployment, key)}
            async with connect(deployment.endpoint("docs"), key) as agent:
                answers["conversation"] = await agent.call("ask", message="How long does a link last?")
            server.terminate()
            server.wait()
            server = deployment.serve("--workers", 0)
            answers |= await unfinished_jobs(deployment, key)
            answers["credits"] = deployment.cli("orgs", "show", "default")["credits"]
            server.terminate()
            server.wait()
            deployment.cli("export", "backup")
            eventually(lambda: not deployment.private_redis())
            (HERE / "backup.tar.gz").write_bytes((folder / "backup").read_bytes())
            with tarfile.open(HERE / "data.tar.xz", "w:xz") as tar:
                tar.add(folder / "data", "data", filter=without_traces)
    (HERE / "answers.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    asyncio.run(main())
