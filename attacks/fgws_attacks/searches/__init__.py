"""Word rankings and searches that recipes share."""
