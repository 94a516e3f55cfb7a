"""Organisations, and the keys, users, tokens and usage that belong to them."""
