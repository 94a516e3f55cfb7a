"""A copy has the extension and media type that its content asks for, whatever the original was named."""

import pytest

from apostil.pipelines import formats, names
from tests.pipelines.formats.samples import ODF, OFFICE, USUAL_TYPES, stating

MS = "application/vnd.ms-"


@pytest.mark.parametrize(
    ("kind", "content_type", "extension"),
    [
        *((kind, content_type, kind) for kind, content_type in USUAL_TYPES.items()),
        ("docx", f"{OFFICE}wordprocessingml.template.main+xml", "dotx"),
        ("docx", f"{MS}word.document.macroEnabled.main+xml", "docm"),
        ("docx", f"{MS}word.template.macroEnabledTemplate.main+xml", "dotm"),
        ("docx", "application/xml", "docx"),
        ("docx", f"{MS}excel.sheet.macroEnabled.main+xml", "docx"),
        ("xlsx", f"{OFFICE}spreadsheetml.template.main+xml", "xltx"),
        ("xlsx", f"{MS}excel.sheet.macroEnabled.main+xml", "xlsm"),
        ("xlsx", f"{MS}excel.template.macroEnabled.main+xml", "xltm"),
        ("xlsx", f"{MS}excel.addin.macroEnabled.main+xml", "xlam"),
        ("pptx", f"{OFFICE}presentationml.template.main+xml", "potx"),
        ("pptx", f"{OFFICE}presentationml.slideshow.main+xml", "ppsx"),
        ("pptx", f"{MS}powerpoint.presentation.macroEnabled.main+xml", "pptm"),
        ("pptx", f"{MS}powerpoint.template.macroenabled.main+xml", "potm"),
        ("pptx", f"{MS}powerpoint.slideshow.macroEnabled.main+xml", "ppsm"),
        ("odt", f"{ODF}text-template", "ott"),
        ("ods", f"{ODF}spreadsheet-template", "ots"),
        ("odp", f"{ODF}presentation-template", "otp"),
    ],
)
def test_the_stated_type_decides_the_extension(kind, content_type, extension):
    document = formats.read(stating(kind, content_type))
    assert (document.format, document.extension) == (kind, extension)
    assert names.media_type(f"a.{extension}").startswith("application/vnd.")


@pytest.mark.parametrize(
    ("given", "extension", "name"),
    [
        ("C:\\Users\\Offer v1.2.DOCX", "docx", "Offer v1.2.annotated.docx"),
        ("../really.docx", "pdf", "really.annotated.pdf"),
        ("No macros.xlsm", "xlsx", "No macros.annotated.xlsx"),
        ("download", "xlsm", "download.annotated.xlsm"),
        ("a\r\nb", "odt", "ab.annotated.odt"),
        ("..", "pdf", "document.annotated.pdf"),
    ],
)
def test_a_copy_is_named_for_its_content(given, extension, name):
    assert names.annotated_name(names.base_name(given), extension) == name


def test_a_record_without_an_extension_goes_by_its_name():
    assert names.extension_in_name("xlsx", "Macros.XLSM") == "xlsm"
    assert names.extension_in_name("pdf", "really.docm") == "pdf"
