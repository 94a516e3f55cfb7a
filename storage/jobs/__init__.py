"""The records of jobs, their queue and their history."""
