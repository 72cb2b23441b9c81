"""Hooks that train one network toward a small file. They are for a pack of one, under Adam."""
