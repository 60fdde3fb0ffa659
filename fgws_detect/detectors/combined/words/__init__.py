"""What is known of each word, and the chance that an attack put it there."""
