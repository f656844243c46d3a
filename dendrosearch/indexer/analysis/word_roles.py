"""The part that a word can play in a label, which stands in for a part-of-speech tagger."""

from enum import IntEnum
from importlib.resources import files
from itertools import compress, count, repeat
from operator import or_

import numpy as np

from dendrosearch.base.arrays import Array


class Role(IntEnum):
    """A word's part in a label. Those from FILLER on mostly tell of the words nearby.

    Segments store these numbers.
    """

    HEAD = 0  # may end a label, or be one
    MODIFIER = 1  # may come before a head: "large", "supervised"
    VAGUE = 2  # may end a label, but says nothing itself: "method", "C"
    LINK = 3  # may join two parts of a label: "of"
    FILLER = 4
    NUMBER = 5  # a unit follows
    PREPOSITION = 6  # a noun phrase follows
    ARTICLE = 7  # a noun phrase follows, and the word before is likely a verb
    VERB_CUE = 8  # a verb follows: "we", "can"
    SPEECH = 9  # a speaker's name comes before: "said"
    BANNED = 10  # part of a stop label
    PARTICLE = 11  # may complete the word before: "top up"


def _listed(name: str) -> list[str]:
    return files(__package__).joinpath(f"english/{name}.txt").read_text("utf-8").split()


STOP_WORDS = frozenset(_listed("stop"))

_CUES = {
    Role.LINK: "of de",
    Role.NUMBER: "one two three four five six seven eight nine ten "
    "hundred thousand million billion",
    Role.PREPOSITION: "about against among at between by during for from in into on over through "
    "under via with within without",
    Role.ARTICLE: "a an the its their our my your his her",
    Role.VERB_CUE: "i we you he she they who can could may might must shall should will would "
    "cannot not is are was were be been more most very also often which please let's i'd i'll "
    "i'm i've we're we've you're they're it's am never",
    Role.SPEECH: "say says said told writes wrote",
    Role.PARTICLE: "up out off down",
}
ENGLISH_ROLES = {
    **dict.fromkeys([*_listed("vague"), *"bcdefghjklmnopqrstuvwxyz"], Role.VAGUE),
    **dict.fromkeys(_listed("modifier"), Role.MODIFIER),
    **dict.fromkeys([*STOP_WORDS, *_listed("filler")], Role.FILLER),
    **{word: role for role, words in _CUES.items() for word in words.split()},
}
_MODIFIER_ENDINGS = ("ed", "ly", "ous", "ful", "less", "ical", "ional", "able", "ible", "'s")
_NOUN_ENDINGS = ("eed", "ply", "mily", "maly", "mbly", "poly", "riable")
_HEAD, _MODIFIER = Role.HEAD, Role.MODIFIER  # which are slow to look up for each word


def roles_of(words: list[str]) -> Array:
    """Return the role of each folded word."""
    roles = bytearray(map(ENGLISH_ROLES.get, words, repeat(Role.HEAD)))
    # Few words have such an ending, and these loops run in C.
    has_ending = map(str.endswith, words, repeat((*_MODIFIER_ENDINGS, "n't")))
    for at in compress(count(), map(or_, has_ending, map(str.isdigit, words))):
        roles[at] = ENGLISH_ROLES.get(words[at], _guess(words[at]))
    return np.frombuffer(roles, np.uint8)


def _guess(word: str) -> int:
    if word.endswith(_MODIFIER_ENDINGS) and len(word) > 5 and not word.endswith(_NOUN_ENDINGS):
        return _MODIFIER
    if word.endswith("n't"):
        return Role.VERB_CUE
    return Role.NUMBER if word.isdigit() else _HEAD
