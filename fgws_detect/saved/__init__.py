"""Saved folders and pickles, and the migrations by which those of earlier releases open."""
