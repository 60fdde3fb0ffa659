"""Write the tables of Chinese readings, similar glyphs and pinyin initials under fgws_detect/languages/chinese/data.

Needs Debian's fonts-noto-cjk, the zh extra and `pip install pillow`.
"""

import gzip
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import wordfreq
from PIL import Image, ImageDraw, ImageFont
from pypinyin import Style, lazy_pinyin
from scipy.ndimage import gaussian_filter

DATA = Path(__file__).parent.parent / "fgws_detect/languages/chinese/data"
FONTS = [f"/usr/share/fonts/opentype/noto/Noto{face}CJK-Regular.ttc" for face in ("Sans", "Serif")]
SIMPLIFIED_FACE = 2
PIXELS = 40
GLYPHS = 16
CLOSE, CLOSE_TO_BEST, LOOSE = 0.58, 0.2, 0.5  # cosines
WORDS = 40_000
LEAST_SHARE_OF_READING = 0.005


def common_words() -> dict[str, float]:
    listed = wordfreq.get_frequency_dict("zh").items()
    return dict([(word, share) for word, share in listed if re.fullmatch("[一-鿿]+", word)][:WORDS])


def characters(words: dict[str, float]) -> list[str]:
    """The 6,763 characters of GB 2312, the commonest first."""
    shares: Counter[str] = Counter()
    for word, share in words.items():
        for char in word:
            shares[char] += round(share * 1e9)
    standard = [chr(code) for code in range(0x4E00, 0xA000) if chr(code).encode("gb2312", "ignore")]
    return sorted(standard, key=lambda char: -shares[char])


def syllables(text: str) -> list[str]:
    return lazy_pinyin(text, style=Style.TONE3, neutral_tone_with_five=True)


def readings(chars: list[str], words: dict[str, float]) -> dict[str, list[str]]:
    """The readings that each character has in common words. Dictionaries also list ones that nobody knows."""
    shares: dict[str, Counter[str]] = {char: Counter(syllables(char)) for char in chars}
    for word, share in words.items():
        for char, syllable in zip(word, syllables(word), strict=True):
            shares.get(char, Counter())[syllable] += round(share * 1e9)
    # pypinyin gives these particles their reading only inside set phrases.
    for char, syllable in (("地", "de5"), ("得", "de5"), ("著", "zhe5")):
        shares[char][syllable] += shares[char].total() // 2
    return {
        char: [s for s, count in counts.most_common() if count >= LEAST_SHARE_OF_READING * counts.total()]
        for char, counts in shares.items()
    }


def render(chars: list[str], path: str) -> np.ndarray:
    font = ImageFont.truetype(path, PIXELS, index=SIMPLIFIED_FACE)
    images = [Image.new("L", (PIXELS, PIXELS)) for _ in chars]
    for char, image in zip(chars, images, strict=True):
        ImageDraw.Draw(image).text((PIXELS / 2, PIXELS / 2), char, fill=255, font=font, anchor="mm")
    return np.array(images, dtype=np.float32)


def ink(images: np.ndarray) -> np.ndarray:
    """Blurring forgives a stroke that has moved a little."""
    return gaussian_filter(images, (0, 1.2, 1.2))


def strokes(images: np.ndarray) -> np.ndarray:
    """How much edge runs in each of four directions, on a coarse grid."""
    down, across = np.gradient(gaussian_filter(images, (0, 0.7, 0.7)), axis=(1, 2))
    angle, strength = np.arctan2(down, across), np.hypot(across, down)
    edges = np.stack([strength * np.cos(2 * angle - k * np.pi / 2).clip(0) ** 2 for k in range(4)], axis=1)
    return np.sqrt(gaussian_filter(edges, (0, 0, 1.8, 1.8))[:, :, 1::3, 1::3])


def unit_rows(features: np.ndarray) -> np.ndarray:
    centred = (features - features.mean(axis=0)).reshape(len(features), -1)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def similar_glyphs(chars: list[str]) -> dict[str, tuple[str, str]]:
    """For each character, those that a reader would take for it, and those that only recall it."""
    views = [unit_rows(view(render(chars, path))) for path in FONTS for view in (ink, strokes)]
    vectors = np.hstack(views)
    similarity = vectors @ vectors.T / len(views)
    np.fill_diagonal(similarity, -1)
    table = {}
    for char, row in zip(chars, similarity, strict=True):
        order = [j for j in np.argsort(-row, kind="stable")[:GLYPHS] if row[j] > LOOSE]
        close = sum(row[j] > max(CLOSE, row.max() - CLOSE_TO_BEST) for j in order[:10])
        nearest = "".join(chars[j] for j in order)
        table[char] = nearest[:close], nearest[close:]
    return table


def initials(words: dict[str, float]) -> dict[str, list[str]]:
    table = defaultdict(list)
    for word in words:
        if 2 <= len(word) <= 4:
            table["".join(syllable[0] for syllable in syllables(word))].append(word)
    return table


def write(name: str, rows: list[tuple[str, ...]]) -> None:
    text = "".join("\t".join(row) + "\n" for row in rows)
    (DATA / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def main() -> None:
    words = common_words()
    chars = characters(words)
    sounds, glyphs = readings(chars, words), similar_glyphs(chars)
    write("chinese_characters.tsv.gz", [(char, " ".join(sounds[char]), *glyphs[char]) for char in chars])
    write(
        "chinese_initials.tsv.gz", [(key, " ".join(found)) for key, found in sorted(initials(words).items())]
    )


if __name__ == "__main__":
    main()
