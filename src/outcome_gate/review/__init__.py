"""Reads receipts for people: the report, the audit and the exports. Every reader streams."""
