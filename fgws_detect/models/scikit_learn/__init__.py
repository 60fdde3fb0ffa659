"""Fitted scikit-learn classifiers and pipelines."""
