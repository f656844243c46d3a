"""The part that a word can play in a label, which stands in for a part-of-speech tagger."""

from enum import IntEnum
from importlib.resources import files

import numpy as np

from dendrosearch.base.arrays import Array


class Role(IntEnum):
    HEAD = 0  # may end a label, or be one
    VAGUE = 1  # may end a label, but says nothing alone: "method"
    MODIFIER = 2  # may come before a head: "large", "supervised"
    LINK = 3  # may join two parts of a label: "of"
    FILLER = 4  # is never in a label: stop words, numbers, "said"
    VERB_CUE = 5  # a filler that makes the next word a verb: "we", "can"


def _listed(name: str) -> list[str]:
    return files(__package__).joinpath(f"english/{name}.txt").read_text("utf-8").split()


STOP_WORDS = frozenset(_listed("stop"))

_VERB_CUES = "i we you he she they who can could may might must shall should will would don't"
_ROLES = {
    **dict.fromkeys(_listed("vague"), Role.VAGUE),
    **dict.fromkeys(_listed("modifier"), Role.MODIFIER),
    **dict.fromkeys([*STOP_WORDS, *_listed("filler")], Role.FILLER),
    **dict.fromkeys(_VERB_CUES.split(), Role.VERB_CUE),
    "of": Role.LINK,
}
_MODIFIER_ENDINGS = ("ed", "ly", "ous", "ful", "less", "ical", "ional", "able", "ible", "'s")
_NOUN_ENDINGS = ("eed", "ply", "mily", "maly", "taly", "mbly", "poly", "table", "cable", "iable")


def roles_of(words: list[str]) -> Array:
    """The role of each folded word."""
    return np.array([_ROLES[word] if word in _ROLES else _guess(word) for word in words], np.uint8)


def _guess(word: str) -> Role:
    if word.isdigit():
        return Role.FILLER
    if len(word) > 5 and word.endswith(_MODIFIER_ENDINGS) and not word.endswith(_NOUN_ENDINGS):
        return Role.MODIFIER
    return Role.HEAD
