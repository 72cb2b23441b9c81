"""The justright command."""
