"""The `file` kind: a file, or the files of a folder or glob."""
