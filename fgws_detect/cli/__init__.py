"""The `fgws` command."""
