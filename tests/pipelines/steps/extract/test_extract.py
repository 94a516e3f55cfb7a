import base64
import io
import re

import docx
import jsonschema_rs
import pytest
from PIL import Image, ImageDraw

from apostil.pipelines.definition import from_data, from_yaml
from apostil.pipelines.errors import InvalidPipeline, ModelFailed, ModelNotConfigured
from apostil.pipelines.runners import DOCUMENT, REPORT, TEXT
from apostil.pipelines.steps.extract.schema import Schema
from tests.pipelines.model_jobs import Job, word
from tests.support.stand_ins.model import PROVIDERS, Reply, StandIn, extracted, failing

ORDER = word("Order A-17 of 5 mars 2027", "Total: 1.234,50 €", "Parts: 2 x Bolt, 30 x Nut")
STRING, NUMBER = {"type": "string"}, {"type": "number"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def pipeline(schema, **more):
    return {"kind": "extraction", "schema": schema, **more}


def extract(schema, *scripts, document=ORDER, provider="openai", **more):
    with StandIn(*scripts) as server:
        return Job(pipeline(schema, **more), document).finish(server.model(provider)), server.requests


@pytest.mark.parametrize("provider", PROVIDERS)
def test_values_come_with_verified_sources(provider):
    schema = record(date={"type": "string", "format": "date"}, total=NUMBER, buyer=STRING)
    answer = extracted(
        {"date": "2027-03-05", "total": 1234.5, "buyer": "Nobody"}, {"/total": "total 1.234,50"}
    )
    job = Job(
        pipeline(schema, instructions="It is an order."), ORDER, {"a.txt": b"Codes"}, instructions="In euros."
    )
    with StandIn(answer) as server:
        report = job.finish(server.model(provider))
    assert report == {
        "kind": "extraction",
        "extraction": answer["data"],
        "valid": True,
        "errors": [],
        "sources": {
            "/date": {"quote": "Order A-17 of 5 mars 2027", "location": "paragraph 1"},
            "/total": {"quote": "Total: 1.234,50", "location": "paragraph 2"},
        },
        "warnings": ["No source for /buyer: the value was not found in the document."],
    }
    assert (set(job.artefacts), job.result.format) == ({DOCUMENT, REPORT, TEXT}, "docx")
    (request,) = server.requests
    assert all(text in request.system for text in ("It is an order.", "In euros.", '"format": "date"'))
    assert "Codes" in request.section("supporting-document")


def test_without_a_model_the_job_is_refused():
    with pytest.raises(ModelNotConfigured):
        Job(pipeline(record(total=NUMBER)), ORDER).finish()


@pytest.mark.parametrize("first", [{"total": "1.234,50"}, {}])
def test_an_invalid_answer_goes_back_with_its_errors(first):
    report, requests = extract(record(["total"], total=NUMBER), extracted(first), {"total": 1234.5})
    assert (report["valid"], report["extraction"]) == (True, {"total": 1234.5})
    assert "total" in requests[1].turns[2]


@pytest.mark.parametrize(("answer", "path"), [(extracted({"total": "much"}), "/total"), ("I cannot.", "")])
def test_an_answer_that_stays_invalid_is_reported_as_such(answer, path):
    report, requests = extract(record(total=NUMBER), answer)
    assert (report["valid"], [error["path"] for error in report["errors"]], len(requests)) == (
        False,
        [path],
        3,
    )


def test_an_absent_value_is_null_and_the_model_is_not_pressed_for_one():
    schema = record(
        ["buyer", "notes"],
        buyer=STRING,
        notes={"type": "array"},
        optional=STRING,
        nullable={"type": ["string", "null"]},
        kind={"enum": ["order"], "type": "string"},
    )
    answer = extracted({"buyer": None, "notes": None, "optional": None, "kind": None})
    report, (request,) = extract(schema, answer)
    assert report["extraction"] == {"buyer": None, "notes": [], "nullable": None}
    assert report["errors"] == [
        {"path": "/buyer", "message": "is required, but was not found in the document"}
    ]
    assert jsonschema_rs.validator_for(request.schema, offline=True).is_valid(
        extracted(dict.fromkeys(schema["properties"]))
    )


PART = record(["name"], name=STRING, count={"type": "integer"})
BOLT = {"name": "Bolt", "count": 2}


@pytest.mark.parametrize(
    ("schema", "data", "path"),
    [
        ({"type": "array", "items": PART}, [BOLT], "/0/count"),
        ({"type": "number"}, 1234.5, ""),
        ({}, {"any": ["Bolt"]}, "/any/0"),
        (record(data=STRING), {"data": "Bolt"}, "/data"),
        ({"$ref": "#/$defs/part", "$defs": {"part": PART}}, BOLT, "/name"),
        ({"allOf": [PART, record(order=STRING)]}, BOLT | {"order": "A-17"}, "/order"),
        ({"oneOf": [PART, {"type": "array"}]}, BOLT, "/name"),
        (record(a=PART, b={"$ref": "#/properties/a"}), {"a": BOLT, "b": BOLT}, "/b/name"),
        (
            record(name=STRING, inner={"anyOf": [{"$ref": "#"}, {"type": "null"}]}),
            {"name": "Nut", "inner": None},
            "/name",
        ),
        (
            {"$id": "orders/order.json", "$defs": {"p": PART | {"$anchor": "p"}}} | record(a={"$ref": "#p"}),
            {"a": BOLT},
            "/a/name",
        ),
        (
            {"$schema": "http://json-schema.org/draft-07/schema#", "items": [STRING, NUMBER]},
            ["Nut", 30],
            "/1",
        ),
    ],
)
def test_any_schema_works(schema, data, path):
    report, (request,) = extract(schema, extracted(data))
    assert (report["extraction"], report["errors"], report["warnings"]) == (data, [], [])
    assert path in report["sources"]
    assert request.schema["type"] == "object"
    assert jsonschema_rs.validator_for(request.schema, offline=True).is_valid(extracted(data))


def test_a_null_inside_one_of_several_alternatives_is_absent_too():
    schema = record(part={"anyOf": [{"$ref": "#/$defs/part"}, {"type": "null"}]}) | {"$defs": {"part": PART}}
    report, (_,) = extract(schema, extracted({"part": {"name": "Bolt", "count": None}}))
    assert (report["extraction"], report["valid"]) == ({"part": {"name": "Bolt"}}, True)


@pytest.mark.parametrize(
    ("fields", "field", "mistake"),
    [
        (pipeline(record(a={"type": "text"})), "schema.properties.a.type", "one of string"),
        (pipeline({"required": "a"}), "schema.required", "not valid"),
        (pipeline(record(a={"pattern": "(?=a)"})), "schema.properties.a.pattern", "Look-around"),
        (pipeline({"$ref": "#/$defs/none"}), "schema", "not in the schema"),
        (pipeline(record(a=STRING), patterns={"a": "(x"}), "patterns.a", "RE2"),
        (pipeline(record(a=STRING), patterns={"b": "x"}), "patterns.b", "properties"),
    ],
)
def test_mistakes_are_found_when_the_pipeline_is_applied(fields, field, mistake):
    with pytest.raises(InvalidPipeline) as refusal:
        from_data({"id": "test"} | fields)
    assert refusal.value.mistakes[0][0] == field
    assert mistake in refusal.value.mistakes[0][1]


def test_what_yaml_reads_as_no_json_is_refused():
    with pytest.raises(InvalidPipeline, match="quote"):
        from_yaml("{id: a, kind: extraction, schema: {properties: {2027: {const: 2027-03-05}}}}")


def test_a_reference_is_never_followed_to_a_file_or_a_server(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with StandIn() as server:
        for address in ((tmp_path / "other.json").as_uri(), f"{server.url('openai')}/other.json"):
            with pytest.raises(InvalidPipeline, match="ever fetched"):
                from_data({"id": "test"} | pipeline(record(a={"$ref": address})))


ROWS = [(f"Spare part of the kind {n % 250}", str(n % 5 + 1), f"{n % 250},50") for n in range(500)]
TABLE = word(
    "Seller: Example Tools", [("Item", "Count", "Price"), *ROWS], "Seller: Example Parts", "Total 99"
)
LINES = record(
    ["seller", "total", "lines"],
    seller=STRING,
    total=NUMBER,
    tags={"type": "array"},
    lines={"type": "array", "minItems": 500, "items": record(item=STRING, count=NUMBER, price=NUMBER)},
)


def rows(request):
    passage = request.section("passage")
    lines = [
        {"item": item, "count": int(count), "price": float(price.replace(",", "."))}
        for item, count, price in re.findall(r"\| (Spare.*?) \| (\d) \| (.*?) \|", passage)
    ]
    seller = re.search(r"Seller: (.*)", passage)
    data = {"seller": seller and seller[1], "tags": ["spare"], "lines": lines}
    return Reply(extracted(data | ({"total": 99} if "Total" in passage else {})), truncated=len(lines) > 100)


def test_a_table_of_500_lines_arrives_whole():
    report, requests = extract(LINES, rows, document=TABLE)
    found = report["extraction"]
    assert [(line["item"], str(line["count"])) for line in found["lines"]] == [row[:2] for row in ROWS]
    assert (found["seller"], found["total"], found["tags"], report["valid"]) == (
        "Example Tools",
        99,
        ["spare"],
        True,
    )
    assert len({report["sources"][f"/lines/{n}/price"]["location"] for n in range(500)}) == 500
    (warning,) = report["warnings"]
    assert re.match(r'/seller is "Example Tools" \(.*also gives "Example Parts"', warning)
    assert all("| Item | Count | Price |" in request.turns[0] for request in requests)


def test_a_piece_that_fails_never_gives_a_valid_result():
    def with_trouble(trouble):
        return lambda request: trouble if "Total" in request.section("passage") else rows(request)

    with pytest.raises(ModelFailed):
        extract(LINES, with_trouble(failing(500)), document=TABLE)
    report, _ = extract(
        {"properties": {"lines": {"type": "array"}}}, with_trouble({"lines": "…"}), document=TABLE
    )
    assert not report["valid"]
    assert "no valid answer for table 1" in report["errors"][0]["message"]


PATTERNS = {
    "order": r"^Order (\S+)",
    "date": r"of (.*)$",
    "total": r"Total:\s*(\S+)",
    "parts": r"(?P<count>\d+) x (?P<name>\w+)",
    "urgent": "URGENT",
}
FIELDS = {
    "order": STRING,
    "date": {"type": "string", "format": "date"},
    "total": NUMBER,
    "parts": {"type": "array", "items": PART},
    "urgent": {"type": ["boolean", "null"]},
}


def test_patterns_give_typed_fields_and_ask_no_model():
    report, requests = extract(record(**FIELDS), patterns=PATTERNS)
    assert not requests
    assert report == Job(pipeline(record(**FIELDS), patterns=PATTERNS), ORDER).finish()
    parts = [BOLT, {"name": "Nut", "count": 30}]
    assert report["extraction"] == {
        "order": "A-17",
        "date": "2027-03-05",
        "total": 1234.5,
        "parts": parts,
        "urgent": None,
    }
    assert report["sources"]["/total"] == {"quote": "Total: 1.234,50", "location": "paragraph 2"}
    assert (report["valid"], report["warnings"]) == (True, [])


def test_a_match_that_can_be_read_two_ways_is_named():
    report = Job(
        pipeline(record(**FIELDS), patterns=PATTERNS), word("Order 1 of 03/04/2027", "Total: n/a")
    ).finish()
    assert report["warnings"] == ["/date was read as 2027-04-03, but “03/04/2027” could also be 2027-03-04."]
    assert [error["path"] for error in report["errors"]] == ["/total"]


def test_a_model_is_asked_only_for_what_patterns_leave():
    schema, patterns = record(["order", "total"], order=STRING, total=NUMBER), {"order": PATTERNS["order"]}
    report, (request,) = extract(schema, extracted({"order": 5, "total": 1234.5}), patterns=patterns)
    assert (report["extraction"], report["valid"]) == ({"order": "A-17", "total": 1234.5}, True)
    assert list(request.schema["properties"]["data"]["properties"]) == ["total"]
    alone = Job(pipeline(schema, patterns=patterns), ORDER).finish()
    assert (alone["extraction"], alone["valid"]) == ({"order": "A-17", "total": None}, False)
    assert "not looked for: total" in alone["warnings"][0]


def test_a_document_without_text_is_not_sent():
    report, requests = extract(record(["total"], total=NUMBER), document=word())
    assert (report["valid"], report["warnings"][-1], requests) == (False, "The document has no text.", [])


def test_a_photograph_is_read_and_shown_to_a_model_that_takes_pictures():
    pytest.importorskip("rapidocr")
    picture = Image.new("RGB", (400, 100), "white")
    ImageDraw.Draw(picture).text((20, 25), "TOTAL 42.50", fill="black", font_size=40)
    picture.save(data := io.BytesIO(), "PNG")
    report, (request,) = extract(
        record(total=NUMBER), {"total": 42.5}, document=data.getvalue(), send_images=True
    )
    assert "42.50" in report["sources"]["/total"]["quote"]
    sent = request.body["messages"][1]["content"][0]["image_url"]["url"].partition(",")[2]
    assert Image.open(io.BytesIO(base64.b64decode(sent))).format == "JPEG"


def marked_order():
    made = docx.Document()
    for lead, mark, rest in [("Total: 500", "1", ""), ("Count: 10", "6", " parts")]:
        made.add_paragraph(lead).add_run(mark).font.superscript = True
        made.paragraphs[-1].add_run(rest)
    made.add_paragraph("Days: ").add_run("60").font.strike = True
    made.paragraphs[-1].add_run(" 30")
    made.save(data := io.BytesIO())
    return data.getvalue()


def test_patterns_pass_over_struck_text_and_note_marks():
    patterns = {"total": r"Total: (\S+)", "count": r"Count: (\d+)", "days": r"Days: (\d+)"}
    fields = pipeline(record(**dict.fromkeys(patterns, NUMBER)), patterns=patterns)
    report = Job(fields, marked_order()).finish()
    assert report["extraction"] == {"total": 500, "count": 1_000_000, "days": 30}
    assert report["warnings"] == ["/count was read as 1000000, but “10⁶” could also be 10."]


def test_a_model_sees_the_marks_and_what_it_misreads_is_left_out():
    fields = pipeline(record(total=NUMBER, days=NUMBER, count=STRING))
    with StandIn(extracted({"total": 5001, "days": 60, "count": "10<sup>6</sup>"})) as server:
        report = Job(fields, marked_order()).finish(server.model())
    assert "Total: 500<sup>1</sup>" in server.requests[0].section("passage")
    assert (report["valid"], list(report["sources"])) == (False, ["/count"])
    assert {name: value for name, value in report["extraction"].items() if value} == {"count": "10⁶"}
    assert report["errors"][0]["message"].startswith("The model's value 5001 was left out")


@pytest.mark.parametrize(
    "more", [{"additionalProperties": True}, {"patternProperties": {"^x": STRING}}, {"required": ["b"]}]
)
def test_fields_that_a_schema_does_not_name_stay_open_to_the_model(more):
    form = Schema({"type": "object", "properties": {"a": STRING}} | more).answer_form(without=())
    assert form["properties"]["data"]["additionalProperties"] is True
