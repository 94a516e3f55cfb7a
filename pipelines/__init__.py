"""Bytes in, bytes and findings out. Usable as a plain library."""
