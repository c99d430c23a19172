"""Reads the formats that users write: YAML, documents, schemas, patterns and shell text."""
