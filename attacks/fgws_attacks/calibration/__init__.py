"""From a clean sample to a fitted detector: attack, fit, set the threshold, test."""

MAX_QUERIES, MAX_TRANSFORMER_QUERIES = 4000, 1000
"""The defaults. Against a transformer each query is slow, and more of them add next to no recall."""
