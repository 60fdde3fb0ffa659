"""Candidate edits: what may take a word's place."""
