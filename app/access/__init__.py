"""Who a caller is, and whether they may come in."""
