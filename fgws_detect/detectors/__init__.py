"""A detector is signals, then a score, then a threshold."""
