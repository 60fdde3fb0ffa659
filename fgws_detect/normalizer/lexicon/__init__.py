"""What the steps know of a language: its words, how common they are, and the words of other languages."""
