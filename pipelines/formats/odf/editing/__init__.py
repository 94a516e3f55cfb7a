"""Changes the paragraphs of a tree, alike for all three kinds of document."""
