"""Whether a subject that is held back, and then added among ordinary documents, is seen to rise."""

import random
import re
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.measuring import Figure, built, seconds
from benchmarks.topics import texts_only
from dendrosearch import Collection

TRIALS, SINCE = 20, "2026-01-01"


def grouped(records, keys_of):
    groups = defaultdict(list)
    for record in records:
        for key in keys_of(record):
            groups[key].append(record)
    return groups


def words(text):
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def by_keyword(papers):
    """Group papers by each word that is often in the title when it is there at all."""
    titles = Counter(word for paper in papers for word in words(paper["title"]))
    groups = grouped(papers, lambda paper: words(f"{paper['title']} {paper['text']}"))
    return {word: own for word, own in groups.items() if titles[word] > len(own) / 2}


def kinds_of_subject():
    """Yield each kind's name, its collection and its subjects."""
    requests, stories, papers = datasets.clinc(), datasets.reuters(), datasets.arxiv()[::3]
    for name, records, groups, most in [
        ("CLINC's intents", requests, grouped(requests, lambda own: [own["intent"]]), 100),
        ("Reuters' topics", stories, grouped(stories, lambda own: own["topics"]), 100),
        ("arXiv's keywords", papers, by_keyword(papers), 100),
        ("arXiv's categories", papers, grouped(papers, lambda own: [own["category"]]), 500),
    ]:
        yield name, records, [own for _, own in sorted(groups.items()) if 20 <= len(own) <= most]


def dated(records, date):
    return [own | {"date": date} for own in texts_only(records)]


def trials(records, subjects, place: Path, rng):
    """Yield collections, each with the ids of its new subject. Every other one has none."""
    subjects = rng.sample(subjects, min(TRIALS, len(subjects)))
    held = {record["id"] for own in subjects for record in own}
    ordinary = rng.sample(rest := [own for own in records if own["id"] not in held], len(rest))
    Collection.build(dated(ordinary[2000:], "2025-06-01"), place / "before")
    for trial in range(TRIALS):
        subject = subjects[trial % len(subjects)]
        subject = rng.sample(subject, min(len(subject), rng.randint(20, 100)))
        others = rng.sample(ordinary[:2000], 10 * len(subject))
        for new in (subject, []):
            folder = shutil.copytree(place / "before", place / f"{trial}-{len(new)}")
            (collection := Collection.open(folder)).add(dated(others + new, "2026-06-01"))
            yield collection, {str(own["id"]) for own in new}


def f1(found, true):
    return 2 * len(true.intersection(found)) / (len(found) + len(true))


def figures() -> Iterator[Figure]:
    shares = []
    for name, records, subjects in kinds_of_subject():
        scores, alarms, false_falls = [], 0, 0
        with tempfile.TemporaryDirectory() as place:
            for collection, true in trials(records, subjects, Path(place), random.Random(0)):
                rising = (trends := collection.trends(since=SINCE)).rising
                false_falls += bool(trends.fading)
                if true:
                    scores.append(max((f1(own.doc_ids, true) for own in rising[:5]), default=0))
                else:
                    alarms += bool(rising)
        share, detail = np.mean(np.array(scores) >= 0.5), f"mean F1 {np.mean(scores):.2f}"
        yield Figure(f"share of subjects found, {name}", share, detail)
        shares.append(share)
        yield Figure(f"  lists that are not empty in {TRIALS} trials with none", alarms, at_most=1)
        yield Figure(
            f"  trials of {2 * TRIALS} in which something seems to fade", false_falls, at_most=2
        )
    yield Figure("share of subjects found, in all the trials", np.mean(shares), at_least=0.8)

    papers = datasets.arxiv()
    months = [f"20{own['id'][:2]}-{own['id'][2:4]}" for own in papers]
    with built([own | {"date": month} for own, month in zip(papers, months)]) as collection:
        folder = collection._snapshot.folder.path
        cost = seconds(lambda: Collection.open(folder).trends())
        yield Figure("seconds to open arXiv and find its trends", cost, at_most=2)
