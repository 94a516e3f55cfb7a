"""From changes to annotations, which are appended to the file as an update."""
