"""The `git` kind: new commits, and whether the remote has them."""
