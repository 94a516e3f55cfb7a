""".doc, .xls, .ppt and .rtf, which LibreOffice converts."""

import io
import struct

import olefile
import pytest

from apostil.pipelines import Finding, annotate, read
from apostil.pipelines.errors import PasswordProtected, TooLarge, Unreadable, UnsupportedFormat
from apostil.pipelines.libreoffice import process
from tests.support.old_files import OLD, WORDS, old_file

MODERN = {"doc": "docx", "rtf": "docx", "xls": "xlsx", "ppt": "pptx"}


def patched(data, stream, change):
    """A compound file with `change(bytearray)` made to one of its streams."""
    buffer = io.BytesIO(data)
    with olefile.OleFileIO(buffer, write_mode=True) as file:
        change(content := bytearray(file.openstream(stream).read()))
        file.write_stream(stream, bytes(content))
        return buffer.getvalue()


def lock_doc(stream):
    stream[11] |= 1


def lock_ppt(stream):
    stream[12:16] = struct.pack("<I", 0xF3D1C4DF)


def lock_xls(stream):
    """Puts a FilePass record for RC4 after the first record."""
    stream[20:78] = struct.pack("<5H", 0x2F, 54, 1, 1, 1) + bytes(range(48))


@pytest.fixture
def not_installed(monkeypatch):
    monkeypatch.setattr(process, "find", lambda: None)


@pytest.mark.parametrize("kind", OLD)
def test_the_copy_is_in_the_modern_format_with_a_warning(kind):
    document = read(old_file(kind))
    copy = annotate(document, [Finding(quote="best endeavours", comment="House style.")], "Legal")
    assert document.extension == MODERN[kind]
    assert f"converted the file from .{kind} to .{MODERN[kind]}" in copy.warnings[0]
    again = read(copy.data)
    assert again.format == MODERN[kind]
    assert WORDS in [block.text for block in again.blocks]
    assert ["House style." in comment.text for comment in again.comments] == [True]
    assert not again.warnings


def test_rtf_may_have_a_byte_order_mark_and_braces_in_its_text():
    data = b"\xef\xbb\xbf\r\n" + rb"{\rtf1 A \{ and a \\{\*\unknown\bin2 {{}\par}" + b"\0"
    assert read(data).blocks[0].text == "A { and a \\"


@pytest.mark.parametrize("kind", OLD)
def test_a_file_that_is_cut_short_is_refused(kind):
    data = old_file(kind)
    for length in (len(data) // 3, len(data) * 3 // 4):
        with pytest.raises(Unreadable, match=r"cut short|incomplete"):
            read(data[:length])


def test_a_damaged_file_is_not_read_as_plain_text():
    def ruin(stream):
        stream[:] = b"x" * len(stream)

    with pytest.raises(Unreadable, match="LibreOffice cannot open the file"):
        read(patched(old_file("doc"), "WordDocument", ruin))


@pytest.mark.parametrize("installed", [True, False])
@pytest.mark.parametrize(
    ("kind", "stream", "lock"),
    [("doc", "WordDocument", lock_doc), ("xls", "Workbook", lock_xls), ("ppt", "Current User", lock_ppt)],
)
def test_a_locked_file_is_password_protected(kind, stream, lock, installed, request):
    locked = patched(old_file(kind), stream, lock)
    if not installed:
        request.getfixturevalue("not_installed")
    with pytest.raises(PasswordProtected):
        read(locked)


@pytest.mark.parametrize("kind", OLD)
def test_without_libreoffice_the_refusal_says_how_to_get_it(kind, not_installed):
    with pytest.raises(
        UnsupportedFormat, match=rf"\.{kind}, .*apt install libreoffice.* as \.{MODERN[kind]}"
    ):
        read(old_file(kind))


def test_a_libreoffice_that_does_not_start_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(process, "run", lambda *_: 1)
    with pytest.raises(UnsupportedFormat, match="LibreOffice Writer is missing or does not start"):
        read(old_file("rtf"))


def test_a_conversion_that_takes_too_long_is_ended(monkeypatch, tmp_path):
    monkeypatch.setattr(process, "MAX_SECONDS", 0.01)
    with pytest.raises(TooLarge, match="LibreOffice took more than"):
        read(old_file("rtf"), folder=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_job_that_reads_twice_converts_once(tmp_path, request):
    first = read(old_file("doc"), folder=tmp_path)
    request.getfixturevalue("not_installed")
    assert read(old_file("doc"), folder=tmp_path).blocks == first.blocks
