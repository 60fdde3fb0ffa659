"""Models that only attacks use."""
