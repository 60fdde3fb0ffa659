"""Chinese: its segmenter, character tables and character model."""
