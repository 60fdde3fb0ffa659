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
    thesaurus: Path | None = None
    develop: bool = False
    """Whether to stay off the test texts, and report on half of the calibration part."""
    examples: bool = True
    """Whether the output may quote the user's texts."""
    victim: str | None = None
    """The model that a study takes in the place of its own."""

    @cached_property
    def store(self) -> Store:
        return Store(self.cache)

    def close(self) -> None:
        """Windows cannot remove a cache that is open."""
        if store := vars(self).pop("store", None):
            store.close()

    def sources(self, name: str) -> list[Path]:
        """The file or folder of a data set, or of each one in `A+B`."""
        if (self.data / name).exists():
            return [self.data / name]
        if "+" in name:
            return [path for one in name.split("+") for path in self.sources(one)]
        return [downloaded(name, self.cache / "downloads")]

    def present(self, names: list[str]) -> list[str]:
        """Those of a study's data sets that are in the folder."""
        return [name for name in names if (self.data / name).exists()]

    def thesaurus_of(self, language: str) -> str | None:
        """The user's LibreOffice thesaurus. In a folder, it is the one named for the language."""
        if self.thesaurus is None or self.thesaurus.is_file():
            return str(self.thesaurus) if self.thesaurus else None
        return next(map(str, sorted(self.thesaurus.glob(f"th_{language}[_.]*dat"))), None)

    def hownet_data(self) -> str | None:
        """The user's, or else the lists of senses that lie among the data sets."""
        if self.hownet is None and (self.data / "lexicons/hownet").is_dir():
            return str(hownet_folder(self.data, self.cache))
        return self.hownet
