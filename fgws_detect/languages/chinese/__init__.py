"""Chinese: its segmenter, lexicons and normalising steps."""
