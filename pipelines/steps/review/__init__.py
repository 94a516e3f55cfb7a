"""The `review` step: a language model's findings, on words that are really there."""
