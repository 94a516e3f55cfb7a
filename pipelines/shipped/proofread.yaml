id: proofread
kind: document
description: >-
  Proofreads a document with a language model (spelling, grammar, punctuation, inconsistencies, unclear wording)
  and returns it with comments and tracked changes on the exact words. It follows your instructions and
  supporting documents, such as a style guide.
exposed: true
steps:
  - review:
      name: proofread
      instructions: >-
        Proofread as a careful copy editor would. Report misspellings, faults of grammar and punctuation, wrong or
        missing words, names, terms and figures that disagree with each other, and sentences that a reader would
        misunderstand. Keep the author's voice, language and regional spelling. Leave matters of taste alone.
        Propose the smallest change that mends each fault, and never one that alters a fact or an obligation.
