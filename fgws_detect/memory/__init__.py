"""Keyed fingerprints of recent rows, and matching new rows against them.

A detector reads a batch into `fingerprints`. The `search` looks those up in the `segments` of earlier rows, `comparing`
scores the few that it finds, and `settling` decides, in the rows' order, which are retries and what their groups are.
`api` does that in one process, and `folder` stores the segments.
"""

from .api import Memory, as_memory

__all__ = ["Memory", "as_memory"]
