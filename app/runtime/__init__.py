"""A running process: its server, its start and stop, its logs and its metrics."""
