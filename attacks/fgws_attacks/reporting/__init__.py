"""Attack results as rows of a file, as figures, and as something for people to read."""
