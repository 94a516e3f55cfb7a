"""Submitting a document, following its job, and reading the result."""
