"""Read, type, split and preprocess datasets."""
