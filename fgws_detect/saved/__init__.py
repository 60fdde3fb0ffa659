"""The saved form of a detector: versioned JSON and plain arrays."""
