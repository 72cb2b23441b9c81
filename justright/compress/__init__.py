"""The compressed file: its format, and the coders behind it. It needs no torch."""
