id: comment
kind: document
description: Writes your own findings into a document as native comments and tracked changes. It runs no checks itself.
exposed: true
