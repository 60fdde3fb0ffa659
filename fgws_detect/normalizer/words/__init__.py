"""The steps that correct single words, by frequency and context."""
