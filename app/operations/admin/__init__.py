"""Managing organisations, keys, users, pipelines and jobs."""
