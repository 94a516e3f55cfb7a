"""The processes that open documents, each of which can be killed at once."""
