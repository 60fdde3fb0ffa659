"""Robust density estimation (Yoo, Kim, Jang and Kwak, Findings of ACL 2022).

Departures: the classes of the fitting texts are the model's predictions, so no labels are needed. The kernel's
support vectors are the means of three similar texts, since a text's own vector would give the text away.
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.covariance import MinCovDet
from sklearn.decomposition import KernelPCA
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

from fgws_detect.arrays import Floats
from fgws_detect.detectors.base import Assessment
from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.models.answers import Answers, normalize_logits
from fgws_detect.models.transformers.devices import computing_in, private_copy
from fgws_detect.models.transformers.huggingface import HuggingFaceModel
from fgws_detect.text import Text, as_texts
from fgws_detect.text.samples import FEWEST_TEXTS

from .base import Rival

_COMPONENTS = 100
_MOST_TEXTS = 4000
_TEXTS_A_COMPONENT = 4

# Asked for hidden states, transformers leaves hooks on a network, which slow it and keep it from being pickled.
# So each network has a copy for this.
_hooked: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


@dataclass(eq=False, repr=False, kw_only=True)
class RDEDetector(Rival):
    """How far the vector that the model's head reads lies from those of the predicted class.

    That is the Mahalanobis distance after kernel PCA, under a minimum-covariance-determinant estimate.

    The model must be a Hugging Face one.
    It also takes the parameters of `fgws_detect.detectors.options.DetectorOptions`.

    Parameters
    ----------
    train : texts, optional
        The model's training text, to fit on. By default a part of the clean texts.

    Examples
    --------
    >>> model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    >>> clean = [f"Part {n} is {word}." for n in range(20) for word in ("good", "dull")]
    >>> RDEDetector(model).fit(clean).score_samples(["Part 3 is not unfine."]).shape
    (1,)
    """

    __module__ = "fgws_detect.rivals"
    kind = "rde"
    _learned_attributes = ("arrays_",)

    train: Any = None

    def _needs_own_rows(self, examples: Examples) -> bool:
        return self.train is None

    def _learn(self, examples: Examples) -> None:
        texts = examples.clean if self.train is None else as_texts(self.train)
        texts = list(dict.fromkeys(texts))
        chosen = np.random.default_rng(self.random_state).permutation(len(texts))[:_MOST_TEXTS]
        vectors, answers = pooled_states(self._transformer(), [texts[i] for i in chosen])
        members = list(answers.holds.T)
        components = min(_COMPONENTS, min(int(rows.sum()) for rows in members) // _TEXTS_A_COMPONENT)
        if not components:
            raise InputError(f"RDE needs at least {_TEXTS_A_COMPONENT} texts predicted as each class")
        mean, scale = vectors.mean(axis=0), vectors.std(axis=0) + 1e-9
        vectors = (vectors - mean) / scale
        support = _means_of_neighbors(vectors).astype(np.float32)
        kernel = rbf_kernel(support.astype(float))
        pca = KernelPCA(
            components, kernel="precomputed", remove_zero_eig=True, random_state=self.random_state
        )
        projected = pca.fit(kernel).transform(rbf_kernel(vectors, support))
        fits = [MinCovDet(random_state=self.random_state).fit(projected[rows]) for rows in members]
        self.arrays_ = {
            "mean": mean,
            "scale": scale,
            "support": support,
            "kernel_means": kernel.mean(axis=0),
            "axes": pca.eigenvectors_ / np.sqrt(pca.eigenvalues_),
            "centres": np.array([fit.location_ for fit in fits]),
            "precisions": np.array([fit.precision_ for fit in fits]),
        }

    def _assess(self, texts: list[Text]) -> Assessment:
        arrays = self.arrays_
        vectors, answers = pooled_states(self._transformer(), texts)
        vectors = (vectors - arrays["mean"]) / arrays["scale"]
        kernel = rbf_kernel(vectors, arrays["support"]) - arrays["kernel_means"]
        projected = (kernel - kernel.mean(axis=1, keepdims=True)) @ arrays["axes"]
        squares = np.zeros(len(texts))
        for index, centre in enumerate(arrays["centres"]):
            rows = answers.predicted == index
            offsets = projected[rows] - centre
            squares[rows] = (offsets @ arrays["precisions"][index] * offsets).sum(axis=1)
        return Assessment(np.sqrt(np.maximum(squares, 0)), answers)

    def _tolerance(self, scores: Floats) -> Floats:
        return 1e-3 * scores  # the states are always float32

    def _keeps_terms(self) -> bool:
        return True

    def _state(self) -> dict[str, Any]:
        return self.arrays_

    def _restore(self, state: dict[str, Any]) -> None:
        self.arrays_ = state


def pooled_states(model: HuggingFaceModel, texts: list[Text]) -> tuple[Floats, Answers]:
    """The last layer's vector that the head reads, in float32, and the answers from the same pass."""
    import torch

    if (network := _hooked.get(model.network)) is None:
        network = _hooked[model.network] = private_copy(model.network)

    def forward(batch: dict[str, Any], rows: list[int]) -> list[tuple[Any, Any]]:
        output = network(**batch, output_hidden_states=True)
        layers = output.decoder_hidden_states if network.config.is_encoder_decoder else output.hidden_states
        tables = (_pooled(network, layers[-1], batch), output.logits)
        return list(zip(*(table.float().cpu().numpy() for table in tables), strict=True))

    with torch.inference_mode(), computing_in("float32", model.device):
        states, logits = zip(*model.map_batches(texts, forward), strict=True)
    model.queries += len(texts)
    return np.array(states, dtype=float), model.answers_of(normalize_logits(logits, model.multi_label))


def _pooled(network: Any, states: Any, batch: dict[str, Any]) -> Any:
    import torch

    config, ids = network.config, batch["input_ids"]
    mask = batch.get("attention_mask", torch.ones_like(ids))
    if getattr(config, "classifier_pooling", None) == "mean":
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
    if config.is_encoder_decoder:
        candidates = ids == config.eos_token_id
    elif hasattr(network, "score"):  # the head of every decoder
        candidates = ids != config.get_text_config().pad_token_id
    elif getattr(config, "summary_type", None) == "last":
        candidates = mask
    else:
        return states[:, 0].clone()
    last = (torch.arange(ids.shape[1], device=ids.device) * candidates).argmax(dim=1)
    return states[torch.arange(len(ids), device=ids.device), last]


def _means_of_neighbors(vectors: Floats) -> Floats:
    """The means of disjoint groups of near vectors. Equal ones, as of a text in two letter cases, count once."""
    vectors = vectors[np.unique(vectors.round(2), axis=0, return_index=True)[1]]
    distances, means = euclidean_distances(vectors), []
    free = np.ones(len(vectors), dtype=bool)
    while free.sum() >= FEWEST_TEXTS:
        group = np.argsort(np.where(free, distances[free.argmax()], np.inf))[:FEWEST_TEXTS]
        free[group] = False
        means.append(vectors[group].mean(axis=0))
    return np.array(means)
