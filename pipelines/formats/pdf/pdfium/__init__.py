"""PDFium, which opens a PDF and says what its pages draw."""
