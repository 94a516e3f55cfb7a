"""How large a document may be."""

from apostil.pipelines.errors import TooLarge

FILE_BYTES = 100 * 1024**2
UNPACKED_BYTES = 1024**3
PACKAGE_PARTS = 60_000
PAGES = 5_000
ANNOTATIONS = 5_000
SUPPORTING_DOCUMENTS = 20


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise TooLarge(f"The file is larger than {FILE_BYTES >> 20} MB. Split it or shrink its pictures.")
