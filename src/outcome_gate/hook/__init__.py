"""A host's event, from stdin to the reply."""
