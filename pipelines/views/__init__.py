"""What a finished job shows of its document. Every view is cut from the stored blocks, with no new parse."""
