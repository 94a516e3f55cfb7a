"""What the formats share for cleaning: the record of a sweep, and the rules for packages and pictures."""
