"""Fine-tuning an encoder into a spotter."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from random import Random
from typing import Any

from fgws_detect.errors import InputError, require
from fgws_detect.languages import Language
from fgws_detect.models.devices import choose_device, choose_precision
from fgws_detect.models.pretrained import load_pretrained
from fgws_detect.text import Text, fields

from .corruption import Corrupter
from .tagger import MOST_TOKENS, Spotter, passages

_BATCH = 32
_MOST_EPOCHS = 10
_MOST_CHARACTERS = 3_600_000  # read in all, which bounds the time
_LEARNING_RATE = 3e-4
_RELATED = 12


def train_spotter(
    texts: list[Text], language: Language, encoder: str | None, *, device: str, seed: int | None
) -> Spotter:
    torch, transformers = require("torch", "torch"), require("transformers", "torch")
    sides = [side for text in texts for side in fields(text)]
    pieces = [piece for side in sides for _, piece, _ in passages(side, language.segment(side))]
    if not pieces or not (encoder := encoder or language.spotter_encoder):
        raise InputError(
            "the spotter needs texts with words in them, and the name of an encoder for this language"
        )
    device = choose_device(device)
    steps = int(min(_MOST_EPOCHS, _MOST_CHARACTERS / sum(map(len, pieces))) * len(pieces) / _BATCH) + 1
    with torch.random.fork_rng(), torch.enable_grad():
        torch.manual_seed(seed or 0)
        network, tokenizer = load_pretrained(
            encoder, "AutoModelForTokenClassification", trained=False, num_labels=1
        )
        # Frozen word vectors halve the optimiser's work, and keep words that the sample lacks comparable.
        network.get_input_embeddings().requires_grad_(False)
        corrupter = Corrupter(pieces, language, _related_words(network, tokenizer), seed)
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
    """Nearest whole words in the encoder's own table of token vectors."""
    import torch

    vocabulary = sorted(tokenizer.get_vocab().items())
    ids = {token.removeprefix("▁"): index for token, index in vocabulary if token.removeprefix("▁").isalpha()}
    words, rows = list(ids), {word: row for row, word in enumerate(ids)}
    table = network.get_input_embeddings().weight.detach()[list(ids.values())].cpu()
    table = torch.nn.functional.normalize(table - table.mean(dim=0))

    @cache
    def related(word: str) -> list[str]:
        if word not in rows:
            return []
        nearest = (table @ table[rows[word]]).topk(min(_RELATED, len(words))).indices.tolist()
        return [words[row] for row in nearest if words[row][:4] != word[:4]]  # not its own inflections

    return related
