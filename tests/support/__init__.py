"""Reference implementations, data generators and drivers that tests and benchmarks share."""
