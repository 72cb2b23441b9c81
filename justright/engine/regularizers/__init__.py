"""What each regularizer does to a pack."""
