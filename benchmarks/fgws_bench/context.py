"""What a whole run shares: where its data and cache are, and what it runs on."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fgws_detect.files import ReadOptions

from .hownet import hownet_folder
from .splits import downloaded
from .store import Store


@dataclass
class Context:
    data: Path
    """The folder under which the names of data sets and attack files are looked up."""
    cache: Path
    reading: ReadOptions = field(default_factory=ReadOptions)
    device: str = "auto"
    precision: str = "auto"
    textattack: str | None = None
    hownet: str | None = None

    @cached_property
    def store(self) -> Store:
        return Store(self.cache)

    def source(self, name: str) -> Path:
        path = self.data / name
        return path if path.exists() else downloaded(name, self.cache / "downloads")

    def hownet_data(self) -> str | None:
        """The user's, or else the lists of senses that lie among the data sets."""
        if self.hownet is None and (self.data / "lexicons/hownet").is_dir():
            return str(hownet_folder(self.data, self.cache))
        return self.hownet
