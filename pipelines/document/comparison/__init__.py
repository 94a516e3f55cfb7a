"""Finds what differs between two versions.

`sequences`, `similarity`, `paragraphs` and `words` work on any items or strings, and serve the formats'
redlines too. The other modules compare documents with them.
"""
