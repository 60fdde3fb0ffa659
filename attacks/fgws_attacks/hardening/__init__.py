"""Training that makes a classifier harder to fool."""
