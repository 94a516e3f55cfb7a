"""The documentation library: pages from a folder, their search index, and a shell-like view of them."""
