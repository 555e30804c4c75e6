"""Accuracy, speed and memory on real and generated sequences. Run `python -m benchmarks --help`."""
