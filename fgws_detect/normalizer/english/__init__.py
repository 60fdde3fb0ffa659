"""What the shared normalising steps need to know about English."""
