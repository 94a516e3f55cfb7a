"""The number formats of Office, which show values in cells and in charts."""
