"""The builders of all seven formats, by extension."""

import io
import zipfile

from tests.pipelines.formats.docx.build import large_docx, rich_docx
from tests.pipelines.formats.odf.build import large_odp, large_ods, large_odt, rich_odp, rich_ods, rich_odt
from tests.pipelines.formats.pdf.build import large_pdf, rich_pdf
from tests.pipelines.formats.pptx.build import large_pptx, rich_pptx
from tests.pipelines.formats.xlsx.build import large_xlsx, rich_xlsx

RICH = {
    "docx": rich_docx,
    "xlsx": rich_xlsx,
    "pptx": rich_pptx,
    "pdf": rich_pdf,
    "odt": rich_odt,
    "ods": rich_ods,
    "odp": rich_odp,
}
LARGE = {
    "docx": large_docx,
    "xlsx": large_xlsx,
    "pptx": large_pptx,
    "pdf": large_pdf,
    "odt": large_odt,
    "ods": large_ods,
    "odp": large_odp,
}
OFFICE, ODF = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
USUAL_TYPES = {
    "docx": f"{OFFICE}wordprocessingml.document.main+xml",
    "xlsx": f"{OFFICE}spreadsheetml.sheet.main+xml",
    "pptx": f"{OFFICE}presentationml.presentation.main+xml",
    "odt": f"{ODF}text",
    "ods": f"{ODF}spreadsheet",
    "odp": f"{ODF}presentation",
}


def stating(kind, content_type):
    """A file of this format that states another type."""
    source, buffer = zipfile.ZipFile(io.BytesIO(RICH[kind]())), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in source.namelist():
            archive.writestr(
                name, source.read(name).replace(USUAL_TYPES[kind].encode(), content_type.encode())
            )
    return buffer.getvalue()
