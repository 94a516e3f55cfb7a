"""From a PDF's pages to blocks: glyphs become lines, and lines paragraphs and cells."""
