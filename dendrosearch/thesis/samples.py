"""The labelled samples of tables 3.1 and 4.1, drawn anew, as the thesis's are not published."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import Document
from dendrosearch.data.sources.reader import SourceReader
from dendrosearch.thesis.shared import Files

Corpus = dict[str, list[Document]]  # by class

_REUTERS = {
    "earn": 1000, "acq": 700, "grain": 200, "crude": 150, "money-fx": 150, "interest": 100,
    "trade": 100, "ship": 50, "wheat": 50, "corn": 50,
}  # fmt: skip
_SMART = {"MED": "MED.ALL", "CISI": "CISI.ALL", "Cranfield": "cran.all.1400"}
_NEWSGROUPS = ("20news.tar", "20news-18828.tar", "20news-bydate.tar", "20news", "20news-18828")
_FIFTEEN = (
    "misc.forsale", "sci.electronics", "comp.sys.ibm.pc.hardware", "rec.sport.hockey",
    "talk.politics.guns", "comp.os.ms-windows.misc", "soc.religion.christian", "rec.autos",
    "rec.motorcycles", "sci.crypt", "sci.med", "sci.space", "rec.sport.baseball",
    "talk.politics.mideast", "comp.graphics",
)  # fmt: skip


class Sample(NamedTuple):
    corpus: str
    sizes: Mapping[str, int] | int  # of each class, or of every class


# Chapter 4 gives only the numbers of classes and of documents, so its classes are the first of
# chapter 3's, in equal parts.
SAMPLES = {
    "Reuters": Sample("Reuters", _REUTERS),
    "SMART": Sample("SMART", 1460),
    "20NG": Sample("20 Newsgroups", dict.fromkeys(_FIFTEEN, 300)),
    "R5": Sample("Reuters", dict.fromkeys(list(_REUTERS)[:5], 100)),
    "R7": Sample("Reuters", dict.fromkeys(list(_REUTERS)[:7], 300)),
    "S0": Sample("SMART", 500),
    "S1": Sample("SMART", 1460),
    "NG8": Sample("20 Newsgroups", dict.fromkeys(_FIFTEEN[:8], 400)),
    "NG20": Sample("20 Newsgroups", 100),
}
WANTED = {
    "Reuters": "reuters.jsonl, with a list of `topics` in each record",
    "SMART": "MED.ALL, CISI.ALL and cran.all.1400",
    "20 Newsgroups": "20news.tar or 20news-18828.tar, with a folder for each group",
}


def read_corpora(files: Files) -> dict[str, Corpus]:
    corpora = {}
    if path := files.find("reuters.jsonl"):
        corpora["Reuters"] = _by_topic(path)
    if all(paths := [files.find(name) for name in _SMART.values()]):
        corpora["SMART"] = {name: _read(path) for name, path in zip(_SMART, paths) if path}
    if path := files.find(*_NEWSGROUPS):
        corpora["20 Newsgroups"] = _by_folder(path)
    return corpora


def draw(corpus: Corpus, sample: Sample) -> Iterator[dict[str, str]]:
    """Draw a sample's records. An article with several topics is drawn once, for its rarest."""
    given = sample.sizes
    sizes = given if isinstance(given, Mapping) else dict.fromkeys(corpus, given)
    if missing := [label for label in sizes if label not in corpus]:
        raise InputError(f"{sample.corpus} has no documents of the class {missing[0]!r}.")
    rng, drawn = np.random.default_rng(0), set()
    for label in sorted(sizes, key=lambda label: len(corpus[label])):
        free = [document for document in corpus[label] if id(document) not in drawn]
        for at in rng.permutation(len(free))[: sizes[label]]:
            key, title, text, *_ = free[at]
            drawn.add(id(free[at]))
            yield {"id": f"{label}/{key}", "title": title, "text": text, "label": label}


def _read(path: Path) -> list[Document]:
    return list(SourceReader({}).documents(path))


def _by_topic(path: Path) -> Corpus:
    corpus = defaultdict(list)
    for document in _read(path):
        for topic in document.fields.get("topics") or ():
            corpus[topic].append(document)
    return corpus


def _by_folder(path: Path) -> Corpus:
    corpus = defaultdict(list)
    for document in _read(path):
        corpus[document.fields.get("folder", "").rpartition("/")[2]].append(document)
    return dict(sorted(corpus.items()))
