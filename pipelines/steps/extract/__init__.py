"""Extraction: JSON that follows a schema, with the place of each value in the document."""
