"""What can go wrong below the records."""


class StorageError(Exception):
    """Redis or the file store cannot be used. The message gives the cause and the remedy."""


class UnusableData(StorageError):
    """The data is another program's or another version's. Waiting does not mend that."""


class MissingFile(Exception):
    """The file store works, and has no file of this name."""


class BadBackup(Exception):
    """A backup cannot be written or restored as asked. Nothing was changed."""


class Denied(Exception):
    """An organisation's or a key's allowance is used up. Nothing was stored or charged."""

    def __init__(self, allowance: str) -> None:
        super().__init__(allowance)
        self.allowance = allowance  # "credits", "daily" or "unfinished"


def disk_trouble(error: OSError) -> StorageError:
    return StorageError(f"The data folder cannot be used ({error.strerror}). Check its disk.")
