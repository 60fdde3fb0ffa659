"""Evidence that a text was altered."""
