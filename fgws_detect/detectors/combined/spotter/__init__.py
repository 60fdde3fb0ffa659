"""A small transformer that tags the words of a text that were swapped or misspelt."""
