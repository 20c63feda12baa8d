"""What the accuracy and speed benchmarks share."""
