"""Token ids a word at a time. An attack's variants share nearly all their words, which are tokenised only once."""

from itertools import chain
from typing import Any

from fgws_detect.caching import BatchCache
from fgws_detect.text import encodable


class WordCache:
    """Exact for BERT's kind of tokenizer, in which nothing reaches across a space."""

    def __init__(self, tokenizer: Any, window: int) -> None:
        self.tokenizer, self.window = tokenizer, window
        self._first, self._last = tokenizer("", truncation=True, max_length=window)["input_ids"]
        self._ids: BatchCache[str, list[int]] = BatchCache()

    @classmethod
    def of(cls, tokenizer: Any, window: int) -> "WordCache | None":
        """None where it would not be exact."""
        if not tokenizer.is_fast or tokenizer.truncation_side != "right":
            return None
        backend = tokenizer.backend_tokenizer
        parts = [type(part).__name__ for part in (backend.normalizer, backend.pre_tokenizer, backend.model)]
        frame = tokenizer("", truncation=True, max_length=window)
        is_exact = (
            parts == ["BertNormalizer", "BertPreTokenizer", "WordPiece"]
            and all(token.split() == [token] for token in tokenizer.get_added_vocab())
            and frame["input_ids"] == [tokenizer.cls_token_id, tokenizer.sep_token_id]
            and not any(frame.get("token_type_ids", ()))
        )
        return cls(tokenizer, window) if is_exact else None

    def _tokenize(self, words: list[str]) -> Any:
        options = {"add_special_tokens": False, "truncation": True, "max_length": self.window}
        return self.tokenizer(list(map(encodable, words)), **options)["input_ids"]

    def encode(self, texts: list[str]) -> dict[str, list[list[int]]]:
        split = [text.split(" ") for text in texts]
        known, room = self._ids.covering(chain.from_iterable(split), self._tokenize), self.window - 2
        bodies = (list(chain.from_iterable(map(known.__getitem__, words)))[:room] for words in split)
        ids = [[self._first, *body, self._last] for body in bodies]
        encoded = {"input_ids": ids, "attention_mask": [[1] * len(row) for row in ids]}
        if "token_type_ids" in self.tokenizer.model_input_names:
            encoded["token_type_ids"] = [[0] * len(row) for row in ids]
        return encoded
