"""English: its tagger, inflections and lexicons."""
