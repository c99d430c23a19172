"""Code that is copied out, and runs inside the user's own test runner."""
