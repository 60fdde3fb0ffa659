"""Reading comprehension: an insertion attack on an extractive reader, and retraining against it."""
