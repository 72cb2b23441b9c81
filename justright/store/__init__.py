"""Tables, queries and stored files. Queries take a transaction, and leave the commit to it."""
