"""OpenDocument. `odt`, `ods` and `odp` are the three formats; the other modules are what they share."""
