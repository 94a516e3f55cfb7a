"""The ids and dates by which newer versions of Word know comments and revisions."""

from datetime import UTC, datetime, timedelta

import pytest
from lxml import etree

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.readback import annotated, files, roots

MC = "http://schemas.openxmlformats.org/markup-compatibility/2006"


def attributes(data, root, tag):
    (found,) = roots(data, {root})
    return [
        {etree.QName(key).localname: value for key, value in e.items()} for e in found.iter(f"{{*}}{tag}")
    ]


def with_a_comment(**parts):
    return b.word(b.p(b.commented(0, "Pay"), " now"), comments=b.comment(0, "Earlier"), **parts)


def test_new_comments_are_entered_in_the_side_parts_by_their_last_paragraph():
    copy = annotated(with_a_comment(**b.SIDE_PARTS), Finding("One\nTwo", "Pay"), Finding("Three", "now"))
    _, *ids = (paragraph.get("paraId") for paragraph in attributes(copy, "comments", "p"))
    durable = attributes(copy, "commentsIds", "commentId")
    assert attributes(copy, "commentsEx", "commentEx") == [{"paraId": key, "done": "0"} for key in ids[1:]]
    assert [entry["paraId"] for entry in durable] == ids[1:]
    dated = attributes(copy, "commentsExtensible", "commentExtensible")
    assert [entry["durableId"] for entry in dated] == [entry["durableId"] for entry in durable]
    assert len({int(key, 16) for key in ids if len(key) == 8 and 0 < int(key, 16) < 0x80000000}) == 3


def test_a_file_without_side_parts_gains_none():
    original = with_a_comment()
    copy = annotated(original, Finding("One", "now"))
    assert (files(copy).keys(), attributes(copy, "comments", "p")) == (files(original).keys(), [{}, {}])


@pytest.mark.usefixtures("tokyo")
def test_dates_are_local_with_utc_beside_them():
    copy = annotated(with_a_comment(**b.SIDE_PARTS), Finding("Why", "now", replacement="later"))
    (insertion,), (_, comment) = attributes(copy, "document", "ins"), attributes(copy, "comments", "comment")
    local, utc = (datetime.fromisoformat(insertion[key]) for key in ("date", "dateUtc"))
    assert local - utc == timedelta(hours=9)
    assert timedelta() <= datetime.now(UTC) - utc < timedelta(minutes=5)
    assert comment["date"] == insertion["date"]
    assert attributes(copy, "commentsExtensible", "commentExtensible")[0]["dateUtc"] == insertion["dateUtc"]


@pytest.mark.parametrize(
    "declared",
    [
        "",
        f'xmlns:ve="{MC}"',
        f"xmlns:mc='{MC}' xmlns:x='urn:x' mc:Ignorable='x'",
        'xmlns:w16du="urn:other" xmlns:mc="urn:another"',
    ],
)
def test_an_older_word_may_ignore_the_utc_date(declared):
    data = b.word(
        b.p("now"), respell=lambda xml: xml.replace(b.NAMESPACES, f'xmlns:w="{b.W}" {declared}').encode()
    )
    (root,) = roots(annotated(data, Finding("", "now", replacement="later")))
    (key,) = (key for key in root.find(".//{*}ins").attrib if key.endswith("word16du}dateUtc"))
    assert etree.QName(key).namespace in [root.nsmap[p] for p in root.get(f"{{{MC}}}Ignorable").split()]


def test_an_earlier_comment_that_libreoffice_trips_over_is_named():
    cited = (
        f'<w:comment w:id="0" {b.BY_LEGAL}>{b.p(b.control("(2020)", properties="<w:citation/>"))}</w:comment>'
    )
    document = formats.read(b.word(b.p(b.commented(0, "Pay"), " now"), comments=cited))
    (warning,) = annotate(document, [Finding("Why", "now")], "Reviewer").warnings
    assert "citation" in warning
