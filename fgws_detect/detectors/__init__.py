"""A detector is checks, then a score, then a threshold."""
