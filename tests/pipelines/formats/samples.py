"""The builders of all seven formats, by extension."""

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
