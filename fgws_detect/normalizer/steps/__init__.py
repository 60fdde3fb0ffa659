"""Normalising steps that suit any language."""
