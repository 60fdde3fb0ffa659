"""The small networks of the FGWS paper's time. None lets padding change a text's answer."""

import torch
from torch import Tensor, nn


class WordCNN(nn.Module):
    """Kim (2014): filters over three, four and five words, and the maximum of each over the text."""

    def __init__(self, vocabulary: int, classes: int) -> None:
        super().__init__()
        self.embedding = _embedding(vocabulary, 64)
        self.filters = nn.ModuleList(nn.Conv1d(64, 64, width, padding=width // 2) for width in (3, 4, 5))
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(192, classes))

    def forward(self, ids: Tensor) -> Tensor:
        vectors, real = self.embedding(ids).transpose(1, 2), (ids > 0)[:, None]
        maps = [conv(vectors)[..., : ids.shape[1]].relu() * real for conv in self.filters]
        return self.output(torch.cat(maps, dim=1).amax(dim=2))


class CharCNN(nn.Module):
    """Three convolutions over characters, and the maximum of each channel over the text."""

    def __init__(self, vocabulary: int, classes: int) -> None:
        super().__init__()
        self.embedding = _embedding(vocabulary, 32)
        shapes = ((32, 7), (96, 5), (96, 3))
        self.layers = nn.ModuleList(nn.Conv1d(size, 96, width, padding=width // 2) for size, width in shapes)
        self.output = nn.Sequential(nn.Dropout(0.3), nn.Linear(96, classes))

    def forward(self, ids: Tensor) -> Tensor:
        states, real = self.embedding(ids).transpose(1, 2), (ids > 0)[:, None]
        for conv in self.layers:
            states = conv(states).relu() * real
        return self.output(states.amax(dim=2))


class BiLSTM(nn.Module):
    """One layer in each direction, and the maximum of each unit over the text."""

    def __init__(self, vocabulary: int, classes: int) -> None:
        super().__init__()
        self.embedding = _embedding(vocabulary, 64)
        self.directions = nn.ModuleList(nn.LSTM(64, 64, batch_first=True) for _ in range(2))
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(128, classes))

    def forward(self, ids: Tensor) -> Tensor:
        real = ids > 0
        # Each text reversed in place, padding still last. That is several times faster than packing.
        places = real.sum(dim=1, keepdim=True) - 1 - torch.arange(ids.shape[1], device=ids.device)
        both = (ids, ids.gather(1, places.clamp(min=0)) * real)
        states = [lstm(self.embedding(own))[0] for lstm, own in zip(self.directions, both, strict=True)]
        return self.output(torch.cat(states, dim=2).masked_fill(~real[..., None], -1).amax(dim=1))


def _embedding(vocabulary: int, size: int) -> nn.Embedding:
    embedding = nn.Embedding(vocabulary, size, padding_idx=0)
    embedding.weight.data.mul_(0.1)
    return embedding


NETWORKS = {"word-cnn": WordCNN, "char-cnn": CharCNN, "bilstm": BiLSTM}
