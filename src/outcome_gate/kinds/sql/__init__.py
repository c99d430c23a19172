"""The `sql` kind: the rows of a read-only query."""
