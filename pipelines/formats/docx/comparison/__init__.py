"""Compares two Word files, and writes the differences as tracked changes.

The redline is the new version, changed in its trees: what only it has is marked as inserted, and what only
the old one has is carried over and marked as deleted.
"""
