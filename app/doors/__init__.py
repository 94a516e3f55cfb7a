"""The ways in. Each identifies the caller, calls an operation, and renders the answer."""
