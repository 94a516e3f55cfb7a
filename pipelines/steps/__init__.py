"""What a pipeline can do with a document once it is read."""
