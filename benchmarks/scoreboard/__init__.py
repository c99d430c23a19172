"""The modules of `benchmarks/replay`."""
