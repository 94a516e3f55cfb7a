"""Tells at a glance whether a package's properties name anyone."""

import re

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.package import Package

_NAMING = re.compile(
    rb"<(?:\w+:)?(?:creator|initial-creator|lastModifiedBy|Company|Manager)(?:\s[^>]*)?(?<!/)>\s*[^<\s]"
)


def names_anyone(package: Package) -> bool:
    """Returns whether the properties give an author, a last editor, a manager or a company."""
    parts = [link.part for link in opc.links(package, "") if link.kind.endswith("-properties")]
    return any(_NAMING.search(package.read(name)) for name in (*parts, "meta.xml") if name in package)
