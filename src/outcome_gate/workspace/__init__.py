"""The project, git and the working tree."""
