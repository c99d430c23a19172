"""Processes, digests, the key and the private state folder."""
