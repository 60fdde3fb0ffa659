"""A search is a generator that yields requests; one scheduler answers them for many examples at once."""

from .example import Example, Search, Trial
from .goal import Goal
from .requests import Steps, ask
from .results import AttackResult

__all__ = ["AttackResult", "Example", "Goal", "Search", "Steps", "Trial", "ask"]
