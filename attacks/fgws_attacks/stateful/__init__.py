"""Attacks on a guard that has a memory. Every query is a row that the guard judges and remembers.

The `gateway` sends rows. The adaptive attacker's `search` learns by `probing`, writes `drafts`, and sends `decoys`.
"""
