"""The web console: the door for people."""
