"""JSON Pointers (RFC 6901), which name the values of an extraction."""


def escaped(key: str | int) -> str:
    """Returns a property's name or an item's index as it stands in a pointer."""
    return str(key).replace("~", "~0").replace("/", "~1")


def pointer(parent: str, *keys: str | int) -> str:
    """Returns the pointer that these keys lead to from `parent`, which is "" for the root."""
    return parent + "".join([f"/{escaped(key)}" for key in keys])
