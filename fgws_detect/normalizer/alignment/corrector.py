"""Choosing the corrections that the evidence of a whole text bears out."""

import math
from collections.abc import Collection, Iterator, Sequence

from fgws_detect.normalizer.lexicon.base import HARSH, Lexicon, is_spelt
from fgws_detect.normalizer.lexicon.foreign import foreign_zipf, is_foreign
from fgws_detect.normalizer.lexicon.segmentation import Segmentation
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text import match_case
from fgws_detect.text.corrections import Correction, fix

from . import features
from .aligner import NEAR_MISS, SURE, Aligner, Option, Proposal, is_short
from .edits import Table, shipped_table
from .features import Features, weigh
from .sites import Site

EAGERNESS = 3.0
"""The evidence that an eager corrector does without, for a string with capitals. For others it needs none."""
_SENTENCE = range(4, 26)  # words
_DELIBERATE = ("signs", "inserted", "scrambled")
_SEVERAL = 1.5  # other changes
_DENSE = 0.3  # of a text's words


class WordCorrector(Aligner):
    """A string is corrected if its best word gains over it, and the text has the evidence of a disguise.

    An eager corrector does without that evidence, and so corrects honest slips too.
    """

    def __init__(
        self, steps: Collection[str], lexicon: Lexicon, *, eager: bool, table: Table | None = None
    ) -> None:
        costs, self._evidence = table or shipped_table()
        # Context alone can make the case for an honest slip.
        super().__init__(steps, lexicon, costs, NEAR_MISS * (2 if eager and lexicon.sensitive is None else 1))
        self._eager = eager

    def __call__(self, scan: Scan) -> list[Correction]:
        if not (proposals := self.proposals(scan)) or not (chosen := self._chosen(scan, proposals)):
            return []
        # Other languages are ruled out last, since that is the slowest test.
        native = [one for one in proposals if not _is_foreign(scan, one, proposals)]
        chosen = chosen if len(native) == len(proposals) else self._chosen(scan, native)
        return sorted(_correction(scan, *one) for one in chosen)

    def is_eager(self, option: Option) -> bool:
        return self._eager and (self.lexicon.sensitive is None or self.is_sought(option))

    def may_stand_alone(self, written: str, option: Option) -> bool:
        """Not so where plain letters could be a word or a name: people are known to write them, or our list is too
        short to tell, or they differ from the word in a letter and read well as they are. Nor where a few letters and
        a keyboard's sign could be initials or a formula, and the word is not worth hiding.
        """
        lexicon, is_sought = self.lexicon, self.is_sought(option)
        if not lexicon.alphabet.issuperset(written):
            may_be_initials = is_short(written) and written.isascii() and set(option.edits) != {"look-alike"}
            if may_be_initials and not lexicon.sensitivity(option.word):
                return False
            return lexicon.has_long_list or option.edits != ("space inserted",)
        is_derived = lexicon.is_derived(written) and lexicon.sensitivity(option.word) < HARSH
        reads_well = sorted(written) == sorted(option.word) and lexicon.rarest_trigram(written) > 5
        is_rare = min(map(lexicon.zipf, option.word.split())) < 2.5
        if (is_derived or reads_well or is_rare) and not lexicon.language.is_offensive(option.word):
            return False
        is_common = all(
            lexicon.zipf(word) > 3.5 and word in lexicon.language.dictionary() for word in option.word.split()
        )
        is_unwritten = (
            is_common
            and len(written) > (15 if option.family == "joined" else 3)
            and lexicon.zipf(written) < 1.5
        )
        if not (lexicon.has_long_list and (is_sought or is_unwritten or option.word.count(" ") > 1)):
            return False
        return features.WRONG_LETTERS.isdisjoint(option.edits) or (
            is_sought and not lexicon.rarest_trigram(written)
        )

    def evidence(
        self, scan: Scan, proposals: Sequence[Proposal], eager: Collection[Proposal]
    ) -> Iterator[tuple[Proposal, dict[str, Features]]]:
        """For each proposal that gains and is not ruled out: its own features, and those of the text around it."""
        # A term that is used again and again counts once.
        chances = {site.written: 1 / (1 + math.exp(-min(option.gain, 20))) for site, option in proposals}
        with_signs = {site.written for site, one in proposals if one.family == "signs" and one.gain > 0}
        style, total, size = features.of_style(scan, chances), sum(chances.values()), len(scan.tokens)
        for site, option in (one for one in proposals if one.option.gain > 0):
            others, is_sought = total - chances[site.written], self.is_sought(option)
            around = style | features.of_writing(scan, site)
            is_felt = option.family == "pieces" and self.lexicon.sensitivity(option.word)
            is_telling = is_sought or is_felt or option.step in _DELIBERATE or _is_tidy(scan, style)
            if (
                (site, option) in eager
                or (is_telling and self.may_stand_alone(site.written, option))
                or (is_sought and around["capitals inside"])
                or (
                    others > max(_SEVERAL + style["informal words"], size / _SENTENCE[-1])
                    and self.lexicon.has_long_list
                )
            ):
                around |= {
                    "gain": min(option.gain, 6) / 3,
                    "another change": min(others, 1),
                    "more changes": min(max(others - 1, 0), 3),
                    "share of changes": others / size,
                    "another with signs": len(with_signs) > (site.written in with_signs),
                }
                own = self.described(scan, site, option)
                own[option.family] |= around
                if option.family == "letters" and is_sought:
                    own["sought"] = around | own["edits"]
                yield Proposal(site, option), own

    def _chosen(self, scan: Scan, proposals: Sequence[Proposal]) -> list[Proposal]:
        # Few long strings lie within a vowel of a word by chance.
        gaining = [
            one
            for one in proposals
            if one.option.gain > 0 or (len(one.site.written) > 8 and one.option.edits == ("other vowel",))
        ]
        offends = self.lexicon.language.may_offend
        lower = {one for one in gaining if (text := scan.text[slice(*one.site[:2])]) == text.lower()}
        # A capital on a string that is one slip from an insult most likely makes it a name.
        has_several = len({one.site.written for one in gaining}) > 1
        eager = {one for one in gaining if self.is_eager(one.option) or (self._eager and has_several)}
        eager -= {one for one in eager - lower if offends(one.option.word)}
        if (chosen := eager & lower).issuperset(gaining):
            return gaining
        for one, own in self.evidence(scan, proposals, eager):
            if sum(weigh(own[part], self._evidence[part]) for part in own) > -EAGERNESS * (one in eager):
                chosen.add(one)
        style = features.of_style(scan, [one.site.written for one in gaining])
        chosen |= {one for one in gaining if self._is_held_down(scan, one, style)}
        # In a text that is full of changes, those that would be slips on their own are part of the disguise.
        sure = {one.site.written for one in gaining if one in chosen or one.option.gain > SURE}
        size = len(scan.tokens) - sum(len(one.site.tokens) - 1 for one in gaining)
        is_dense = len(sure) >= max(2, _DENSE * size) and self.lexicon.has_long_list
        if (is_dense and not style["informal words"]) or (
            chosen and 2 * len(gaining) > _DENSE * len(scan.tokens)
        ):
            chosen |= {one for one in lower if one.option.family != "signs"}
        return list(chosen)

    def _is_held_down(self, scan: Scan, proposal: Proposal, style: Features) -> bool:
        """No word has its letters repeated so. It is only emphasis in chat, in a cry, and in "sooo"."""
        site, (_, word, step, edits) = proposal
        if step != "stretched" or style["informal words"] > 1:
            return False
        if self.lexicon.sensitivity(word) == HARSH and len(site.written) > 3:
            return True
        return (
            _is_tidy(scan, style) and "letter stretched" in edits and word not in self.lexicon.function_words
        )


def _is_tidy(scan: Scan, style: Features) -> bool:
    """Whether a text is a sentence or two without informal spellings, in which a slip is a surprise."""
    return len(scan.tokens) in _SENTENCE and not (style["informal words"] or style["words of no dictionary"])


def _is_foreign(scan: Scan, proposal: Proposal, proposals: Sequence[Proposal]) -> bool:
    (_, _, token, (index, *more), _), lexicon = proposal.site, scan.lexicon
    if more:  # judged as the word that the pieces make
        before, after = scan.folded[max(index - 3, 0) : index], scan.folded[more[-1] + 1 : more[-1] + 4]
        return proposal.option.family == "pieces" and is_foreign(
            [*before, proposal.option.word, *after], lexicon
        )
    if not is_spelt(token):
        return scan.is_foreign(index)
    if (
        "'" in token
        and foreign_zipf(tail := token.partition("'")[2] or token, lexicon) > lexicon.zipf(tail) + 2
    ):
        return True  # an elision
    # A word of another language turns up in ours a hundred times less often than at home.
    abroad = foreign_zipf(token, lexicon) if lexicon.is_attested(token) or not token.isascii() else 0
    as_slip = lexicon.zipf(token) + proposal.option.gain / 2
    if abroad and (token.strip(lexicon.language.alphabet) or abroad - 2 > as_slip):
        return True
    # In a language that has no frequency list, many of the neighbours are unknown and have no repair.
    nearby = {match[0] for match in scan.matches[max(index - 5, 0) : index + 6]}
    unknown = {word for word in nearby if word.isalpha() and word.islower() and word not in lexicon.words}
    hopeless = unknown.difference(site.written for site, _ in proposals) if len(unknown) > 2 else ()
    return len(hopeless) >= max(2, len(unknown) / 2) or scan.is_foreign(index)


def _correction(scan: Scan, site: Site, option: Option) -> Correction:
    written, word = scan.text[site.start : site.end], option.word
    letters = "".join(filter(str.isalpha, written))
    if scan.lexicon.fold(letters) == word.replace(" ", ""):
        word = Segmentation(0.0, tuple(word.split())).applied_to(letters)
    elif not (written.startswith("I") and word.startswith("l") and not written.isupper()):
        word = match_case(word, written)
    span = site.start - site.wrapping[0], site.end + site.wrapping[1]
    return fix(span, word.replace("'", "’") if "’" in written else word, option.step)
