"""Decodings of whole passages. Each must prove itself by giving words."""
