"""The networks that a pack can hold."""
