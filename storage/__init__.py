"""Records in Redis, and files on disk or in S3."""
