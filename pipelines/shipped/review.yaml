id: review
kind: document
description: >-
  Reviews a contract, report, deck or workbook with built-in checks (cross-references, defined terms, numbers,
  dates, placeholders, spelling, formulas, hidden content) and returns it with comments on the exact words.
exposed: true
steps:
  - check: all
