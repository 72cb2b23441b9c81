"""Search for good settings within a time budget, and choose an ensemble of them."""
