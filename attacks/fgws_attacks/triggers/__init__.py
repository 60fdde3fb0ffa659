"""Universal adversarial triggers (Wallace, Feng, Kandpal, Gardner and Singh, EMNLP 2019)."""
