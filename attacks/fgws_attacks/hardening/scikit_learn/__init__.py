"""Adversarial training of scikit-learn pipelines."""
