"""Subcommands that need the attack suite."""
