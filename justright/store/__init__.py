"""Tables, queries and artifacts."""
