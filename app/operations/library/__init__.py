"""Syncing, searching and asking an organisation's library."""
