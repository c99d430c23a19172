"""Values and decisions. Nothing here opens a file, starts a program or reads a clock."""
