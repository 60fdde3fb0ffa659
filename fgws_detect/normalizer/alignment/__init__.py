"""Odd strings are aligned with the vocabulary, and one fitted table says what each edit costs.

`sites` finds the strings, `candidates` the words near each, `edits` aligns the two, and `features` describes the
pair. From those `aligner` picks the best word, and `corrector` decides whether to write it.
"""
