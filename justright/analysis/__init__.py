"""Statistics on scores and predictions, with no torch."""
