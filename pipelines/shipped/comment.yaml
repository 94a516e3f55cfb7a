id: comment
kind: document
description: Writes your own comments and tracked changes into a document, and compares and cleans it. It runs no checks itself.
exposed: true
