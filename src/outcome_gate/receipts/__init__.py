"""Writes, reads and audits the log of receipts."""
