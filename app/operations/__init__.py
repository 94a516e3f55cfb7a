"""What a caller can have done, whichever door they came through."""
