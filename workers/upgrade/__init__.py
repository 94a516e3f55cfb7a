"""The part of the migration from format version 1 that has to read documents.

`storage.migration` only marks a job as outdated, so a start does not wait for this. A finished job is
upgraded when its result is first read, and one that was still to run when it runs.
"""
