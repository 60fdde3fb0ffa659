"""Candidates, word rankings and searches that recipes share."""
