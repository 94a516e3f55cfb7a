"""LibreOffice accepts and rejects edits and redlines as we do."""

import random
import subprocess
from xml.sax.saxutils import escape

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.formats.odf.odt import redline
from tests.pipelines.formats.odf import build as b
from tests.pipelines.formats.odf.copies import edited, replaced
from tests.pipelines.formats.odf.drafts import Author, accepted, rejected
from tests.pipelines.formats.odf.versions import Versions
from tests.support.needs import program

CHECK_BOX = "vnd.oasis.opendocument.field.FORMCHECKBOX"
MACRO = """Sub Settle(folder, count)
  Dim hidden(0) As New com.sun.star.beans.PropertyValue
  hidden(0).Name = "Hidden" : hidden(0).Value = True
  dispatcher = createUnoService("com.sun.star.frame.DispatchHelper")
  For n = 0 To CInt(count) - 1
    For Each verb In Array("Accept", "Reject")
      opened = StarDesktop.loadComponentFromURL(folder & "/" & n & ".odt", "_blank", 0, hidden())
      command = ".uno:" & verb & "AllTrackedChanges"
      dispatcher.executeDispatch(opened.CurrentController.Frame, command, "", 0, Array())
      opened.storeToURL(folder & "/" & n & verb & ".odt", Array())
      opened.close(True)
    Next
  Next
End Sub"""


def settled_by_libreoffice(files, folder):
    """Returns each file with all its changes accepted, and with all rejected."""
    command = [program("soffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    subprocess.run([*command, "--terminate_after_init"], check=True, capture_output=True, timeout=180)
    (folder / "profile/user/basic/Standard/Module1.xba").write_text(
        '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" '
        f'script:language="StarBasic">{escape(MACRO)}</script:module>'
    )
    for n, data in enumerate(files):
        (folder / f"{n}.odt").write_bytes(data)
    macro = f'macro:///Standard.Module1.Settle("{folder.as_uri()}", "{len(files)}")'
    subprocess.run([*command, macro], check=True, capture_output=True, timeout=180)
    verbs = "Accept", "Reject"
    return [[(folder / f"{n}{verb}.odt").read_bytes() for verb in verbs] for n in range(len(files))]


def shown(data):
    blocks = formats.read(data).blocks
    return [(one.story, one.label, one.text, one.cell) for one in blocks if one.text]


def drafted(seed):
    author = Author(random.Random(seed))
    document = formats.read(author.document())
    return apply(document, author.edits(document), "Ann").data


def compared(seed):
    versions = Versions(random.Random(seed), equations=False)  # they would take LibreOffice Math
    return redline(*map(formats.read, versions.pair()), "Ann").data


def at_the_edges():
    """Returns copies whose changes LibreOffice would get wrong if they were written as usual."""
    box = b.frame(b.p("Box"), attributes='draw:style-name="Frame" text:anchor-type="paragraph"')
    tick = f'<field:fieldmark xmlns:field="{b.names.FIELD[1:-1]}" text:name="t" field:type="{CHECK_BOX}"/>'
    data = b.odt(b.p(f"{box}One") + b.p("Two") + b.p("Three") + b.p(f"Four {tick}") + b.p("Five"))
    yield from (edited(data, {"action": "delete", "block": block}).data for block in ("b3", "b5"))
    yield replaced(data, ("Two", "Two more"), ("Three", "And Three")).data
    data = b.odt(b.p("One") + b.p(box) + b.p("Two") + b.p(box) + b.p("Three"))
    yield from (edited(data, {"action": "delete", "block": block}).data for block in ("b2", "b4", "b7"))


def test_libreoffice_settles_changes_as_we_do(tmp_path):
    files = [make(seed) for make in (drafted, compared) for seed in range(4)] + [*at_the_edges()]
    assert all(formats.read(data).revisions for data in files)
    for data, theirs in zip(files, settled_by_libreoffice(files, tmp_path), strict=True):
        assert [*map(shown, theirs)] == [shown(accepted(data)), shown(rejected(data))]
