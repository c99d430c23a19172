"""What the kinds share while they look at an artifact."""
