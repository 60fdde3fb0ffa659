"""The tokens that stay themselves when they are written out and read again."""

from typing import Any


def whole_words(tokenizer: Any) -> dict[int, str]:
    """Each token that is a word of letters, with that word."""
    words = [
        tokenizer.convert_tokens_to_string([token]).strip()
        for token in tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    ]
    plain = {index: word for index, word in enumerate(words) if word.isalpha()}
    again = tokenizer([f" {word}" for word in plain.values()], add_special_tokens=False)["input_ids"]
    return {index: word for (index, word), ids in zip(plain.items(), again, strict=True) if ids == [index]}
