import io

import docx
import pytest

from tests.pipelines.model_jobs import Job, word
from tests.support.stand_ins.model import PROVIDERS, StandIn, finding, findings

FILLER = "The parties shall perform this Agreement with care. " * 150
CONTRACT = word(
    "This Agreement is between Contoso Limited (the “Supplier”) and Fabrikam plc (the “Customer”).",
    "“Goods” means the gears in the order.",
    "“Site” means the works in Leeds.",
    "“Floor Price” means nine pounds.",
    *("# Care", FILLER, "# More care", FILLER),
    *("# Payment", FILLER, "The Supplier shall pay the Floor Price for the Goods."),
)


def wrong_party(request):
    is_there = "Supplier shall pay" in request.section("passage")
    return findings(*[finding("Supplier shall pay", "The Customer pays.")] * is_there)


def last_request(data, provider="openai"):
    with StandIn(wrong_party) as server:
        report = Job("proofread", data).finish(server.model(provider))
    assert [entry["quote"] for entry in report["annotations"]] == ["Supplier shall pay"]
    assert all("Fabrikam plc (the “Customer”)" in request.section("parties") for request in server.requests)
    return next(request for request in server.requests if "shall pay" in request.section("passage"))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_piece_comes_with_the_parties_and_the_definitions_that_it_uses(provider):
    request = last_request(CONTRACT, provider)
    assert "Fabrikam" not in request.section("passage")
    assert request.section("definitions").splitlines() == [
        "“Goods” means the gears in the order.",
        "“Floor Price” means nine pounds.",
    ]


def test_a_hidden_definition_is_not_sent():
    opened = docx.Document(io.BytesIO(CONTRACT))
    opened.paragraphs[3].runs[0].font.hidden = True
    opened.paragraphs[0].add_run(" Northwind stands behind it.").font.hidden = True
    opened.save(data := io.BytesIO())
    request = last_request(data.getvalue())
    assert "the gears" in request.section("definitions")
    assert "nine pounds" not in str(request.body)
    assert "Northwind" not in str(request.body)
