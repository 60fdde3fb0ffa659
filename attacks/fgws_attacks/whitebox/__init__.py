"""Attacks on a model's word embeddings. What they give is a tensor, not text: it serves scoring and training."""
