"""From a clean sample to a fitted detector: attack, fit, set the threshold, test."""

MAX_QUERIES = 4000
