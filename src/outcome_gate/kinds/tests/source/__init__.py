"""What the text of the tests and the code says, before and after a change."""
