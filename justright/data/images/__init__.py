"""Read, resize and store labelled images."""
