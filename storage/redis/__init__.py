"""The connection to Redis, its scripts, and the private Redis of a data folder."""
