"""Fine-tuning an encoder into a spotter."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from random import Random
from typing import Any

from fgws_detect.errors import InputError, require
from fgws_detect.languages import Language
from fgws_detect.lexicons.neighbors import token_neighbors
from fgws_detect.models.devices import choose_device, choose_precision
from fgws_detect.models.pretrained import load_pretrained
from fgws_detect.text import Text, fields

from .corruption import Corrupter
from .proposals import Proposals, Proposer
from .tagger import MOST_TOKENS, Spotter, passages

_BATCH = 32
_MOST_EPOCHS = 10
_MOST_CHARACTERS = 3_600_000  # read in all, which bounds the time
_LEARNING_RATE = 3e-4
_RELATED = 12
_MOST_PROPOSED_FOR = 300_000  # characters that the masked language model reads


def train_spotter(
    texts: list[Text], language: Language, encoder: str | None, *, device: str, seed: int | None
) -> Spotter:
    torch, transformers = require("torch", "torch"), require("transformers", "torch")
    sides = [side for text in texts for side in fields(text)]
    pieces = [piece for side in sides for _, piece, _ in passages(side, language.segment(side))]
    if not pieces:
        raise InputError("the spotter needs texts with words in them")
    # Someone who names an encoder may have no way to download a second model.
    masked_lm, encoder = None if encoder else language.masked_lm, encoder or language.spotter_encoder
    device = choose_device(device)
    proposals = _proposals(pieces, masked_lm, device, Random(seed)) if masked_lm else {}
    steps = int(min(_MOST_EPOCHS, _MOST_CHARACTERS / sum(map(len, pieces))) * len(pieces) / _BATCH) + 1
    with torch.random.fork_rng(), torch.enable_grad():
        torch.manual_seed(seed or 0)
        network, tokenizer = load_pretrained(
            encoder, "AutoModelForTokenClassification", trained=False, num_labels=1
        )
        # Frozen word vectors halve the optimiser's work, and keep words that the sample lacks comparable.
        network.get_input_embeddings().requires_grad_(False)
        corrupter = Corrupter(pieces, language, _related_words(network, tokenizer), proposals, seed)
        optimizer = torch.optim.AdamW(network.to(device).train().parameters(), _LEARNING_RATE, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 15, steps)
        for batch in islice(_batches(pieces, Random(seed)), steps):
            _loss(network, tokenizer, [corrupter.corrupt(piece) for piece in batch], device).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    # It is saved in float16, and must score the same before and after.
    return Spotter(network.half().float(), tokenizer, device)


def _batches(pieces: list[str], random: Random) -> Iterator[list[str]]:
    """Without end. The passages of a batch have like lengths, so that little is padding."""
    while True:
        ordered = sorted(pieces, key=lambda piece: len(piece) * random.uniform(0.9, 1.1))
        batches = [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]
        yield from random.sample(batches, len(batches))


def _loss(
    network: Any, tokenizer: Any, examples: list[tuple[str, list[tuple[int, int]]]], device: str
) -> Any:
    import torch

    texts = [text for text, _ in examples]
    encoded = tokenizer(texts, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt")
    changed = [
        [float(any(start < last and first < end for start, end in spans)) for first, last in encoding.offsets]
        for encoding, (_, spans) in zip(encoded.encodings, examples, strict=True)
    ]
    ids, mask = encoded["input_ids"].to(device), encoded["attention_mask"].to(device)
    with torch.autocast(torch.device(device).type, torch.bfloat16, choose_precision(device) == "bfloat16"):
        logits = network(input_ids=ids, attention_mask=mask).logits[..., 0]
    real = mask.bool()
    targets = torch.tensor(changed, device=device)
    return torch.nn.functional.binary_cross_entropy_with_logits(logits.float()[real], targets[real])


def _related_words(network: Any, tokenizer: Any) -> Callable[[str], list[str]]:
    """Nearest whole words in the encoder's own table of token vectors, but not a word's own inflections."""
    space = token_neighbors(network, tokenizer)
    return cache(lambda word: [w for w in space.nearest([word], count=_RELATED)[word] if w[:4] != word[:4]])


def _proposals(pieces: list[str], masked_lm: str, device: str, random: Random) -> dict[str, Proposals]:
    count = int(len(pieces) * min(1, _MOST_PROPOSED_FOR / sum(map(len, pieces))))
    return Proposer(masked_lm, device=device).proposals(random.sample(pieces, max(1, count)))
