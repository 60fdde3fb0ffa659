"""What a detector knows of each word: how common it is, which class it speaks for, and what it may have replaced."""

from .vocabulary import Vocabulary

__all__ = ["Vocabulary"]
