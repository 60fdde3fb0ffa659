"""The steps that undo one kind of disguise each, wherever it runs in a text."""
