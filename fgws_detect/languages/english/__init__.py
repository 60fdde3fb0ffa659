"""English: its segmenter, lexicons and normalising steps."""
