"""Pictures of a document's pages.

An Office file is first laid out as a PDF (`layout.py`), with a map from its places to the pages
(`page_map.py`). A page of that, or of a file that is a PDF or a picture, is then drawn (`drawing.py`).
"""
