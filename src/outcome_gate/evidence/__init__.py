"""All I/O on artifacts. It runs in a child process, so that no stall or crash in it can silence the gate."""
