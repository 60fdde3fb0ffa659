"""A detector's answers as output columns, and a run's answers in sum."""
