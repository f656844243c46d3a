"""The real collections that benchmarks and tests read. None of them is part of this project."""

import csv
import json
import lzma
import os
import re
import tarfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dendrosearch.data.sources.reader import SourceReader

DATA = Path(os.environ.get("DENDROSEARCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
ARXIV = DATA / "arxiv-cs.jsonl.xz"
WIKIPEDIA = DATA / "wiki"

_JUDGED = {
    "MED": ("med/MED.ALL", "med/MED.QRY", "med/MED.REL"),
    "CISI": ("cisi/CISI.ALL", "cisi/CISI.QRY", "cisi/CISI.REL"),
    "CACM": ("cacm/cacm.all", "cacm/query.text", "cacm/qrels.text"),
    "Cranfield": ("cran/cran.all.1400", "cran/cran.qry", "cran/cranqrel"),
    "SciFact": ("scifact/corpus.jsonl", "scifact/queries.jsonl", "scifact/qrels/test.tsv"),
}
JUDGED = tuple(_JUDGED)


class Judged(NamedTuple):
    source: Path
    topics: Path
    qrels: Path


def judged(name: str) -> Judged:
    return Judged(*(DATA / path for path in _JUDGED[name]))


def records(source: Path) -> list[dict]:
    documents = SourceReader({}).documents(source)
    return [{"id": d.id, "title": d.title, "text": d.text} for d in documents]


@cache
def newsgroups() -> list[dict]:
    """The subject and body of each post, with its group as `label`."""
    posts = []
    with tarfile.open(DATA / "20news.tar.xz") as archive:
        for member in archive:
            if member.isfile():
                head, _, body = (
                    archive.extractfile(member).read().decode("latin-1").partition("\n\n")
                )
                subject = re.search(r"^Subject:(.*)", head, re.MULTILINE)
                label, title = member.name.split("/")[-2], subject[1] if subject else ""
                posts.append({"id": member.name, "title": title, "text": body, "label": label})
    return posts


def reuters() -> list[dict]:
    """Every article. Those with exactly one topic have it as `label`."""
    return [
        article | {"label": article["topics"][0] if len(article["topics"]) == 1 else None}
        for article in _jsonl(DATA / "reuters.jsonl.xz")
    ]


def arxiv() -> list[dict]:
    return [paper | {"label": paper["category"]} for paper in _jsonl(ARXIV)]


def clinc() -> list[dict]:
    """Short requests, each with its domain as `label`."""
    requests = _jsonl(DATA / "clinc.jsonl.xz")
    return [{"id": str(at), **each, "label": each["domain"]} for at, each in enumerate(requests)]


def labelled() -> dict[str, list[dict]]:
    """The collections on which topics are measured."""
    return {
        "20 Newsgroups": newsgroups(),
        "arXiv": arxiv()[::5],
        "Reuters": reuters(),
        "CLINC": clinc(),
    }


def paragraphs(count: int) -> list[dict]:
    """The first of Wikipedia's, up to 100,000."""
    return _jsonl(WIKIPEDIA / "part-0.jsonl.xz")[:count]


def classic3() -> list[dict]:
    """MED, CISI and Cranfield together, each as a `label`."""
    return [
        record | {"id": f"{name}-{record['id']}", "label": name}
        for name in ("MED", "CISI", "Cranfield")
        for record in records(judged(name).source)
    ]


def reviews() -> dict[str, tuple[str, list[dict]]]:
    """Each systematic review's query and papers. Those that it kept are `included`."""
    found = {}
    for line in (DATA / "reviews" / "queries.tsv").read_text().splitlines():
        name, query = line.split("\t")
        with lzma.open(DATA / "reviews" / f"{name}.csv.xz", "rt", newline="") as lines:
            papers = [
                {"id": row["record_id"], "title": row["title"], "text": row["abstract"]}
                | {"included": row["label_included"] == "1"}
                for row in csv.DictReader(lines)
            ]
        found[name] = query, papers
    return found


def _jsonl(path: Path) -> list[dict]:
    with lzma.open(path) as lines:
        return list(map(json.loads, lines))
