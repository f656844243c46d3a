"""Real text that nothing was tuned on: the docstrings of the libraries that are installed here."""

import json
import os
import random
import re
import shutil
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks import peers
from benchmarks.features.formats import FORMATS, write_json_lines
from dendrosearch import Collection
from dendrosearch.data.demo import docstrings_of
from dendrosearch.indexer.semantic.model import USUAL_MODEL

MOST_DOCUMENTS = 40_000  # so that the size does not depend on what else is installed
QUERIES, TOPICS, ADDED, LONG_DOCUMENTS = 10, 100, 100, 100


@cache
def docstrings() -> list[dict]:
    """The distinct ones, shuffled. Each links to the class or module that it is in."""
    root, found = Path(sysconfig.get_path("purelib")), {}
    for path in sorted(root.rglob("*.py")):
        with suppress(SyntaxError):  # a file for another version of Python
            found |= {record["text"]: record for record in docstrings_of(path, root)}
    records = list({record["id"]: record for record in found.values()}.values())
    for record in records:
        package, links = record["id"].partition(".")[0], [record["id"].rpartition(".")[0]]
        record |= {"package": package, "size": len(record["text"]), "links": links}
        record["date"] = f"2025-{1 + len(record['id']) % 12:02}-01"  # made up, for trends
        record["text"] = record["text"].encode(errors="replace").decode()
    return random.Random(0).sample(records, min(len(records), MOST_DOCUMENTS))


@dataclass(frozen=True)
class Inputs:
    """The files for one size. Each is made when first asked for."""

    place: Path
    fraction: int  # one in how many of the docstrings it has

    def __getitem__(self, name: str) -> Path:
        path = self.place / name
        if not path.exists():
            self.place.mkdir(exist_ok=True)
            if name in FORMATS:
                FORMATS[name].write(path, self.records()[:: FORMATS[name].fraction])
            else:
                getattr(self, "_" + re.sub(r"\W", "_", name))(path)
        return path

    def records(self) -> list[dict]:
        return docstrings()[ADDED :: self.fraction]

    def copy(self, name: str) -> Path:
        """For a run that writes. Neither engine changes a file in place, so links will do."""
        shutil.rmtree(self.place / "copy", ignore_errors=True)
        return shutil.copytree(self[name], self.place / "copy", copy_function=os.link)

    def cases(self) -> list[dict[str, str]]:
        """A document's id and three words in a row from it, for each query."""
        return json.loads(self["cases.json"].read_text())

    def _cases_json(self, path):
        runs = ((r, re.search(r"\b[a-z]{5,}( [a-z]{5,}){2}\b", r["text"])) for r in docstrings())
        own = {record["id"] for record in docstrings()[ADDED::10]}  # which both sizes have
        cases = [
            {"id": record["id"], "package": record["package"], "text": record["text"][:1000]}
            | dict(zip("abc", run[0].split()), start=run[0][:4], typo=run[0].split()[0] + "q")
            for record, run in runs
            if run and record["id"] in own
        ]
        path.write_text(json.dumps(cases[:TOPICS]))

    def _topics_tsv(self, path):
        lines = (f"{at}\t{c['a']} {c['b']} {c['c']}\n" for at, c in enumerate(self.cases(), 1))
        path.write_text("".join(lines))

    def _qrels_txt(self, path):
        """A topic's own document and up to 20 others of its module are relevant."""
        records, lines = {record["id"]: record for record in self.records()}, []
        for at, case in enumerate(self.cases(), 1):
            module = records[case["id"]]["module"]
            others = [key for key, record in records.items() if record["module"] == module]
            lines += [f"{at} 0 {key} 1\n" for key in {case["id"], *others[:20]}]
        path.write_text("".join(lines))

    def _new_jsonl(self, path):
        write_json_lines(path, docstrings()[:ADDED])

    def _long_jsonl(self, path):
        """The same text in a fixed number of documents, so that it is their length that grows."""
        texts = [record["text"] for record in self.records()]
        ids = [case["id"] for case in self.cases()][:LONG_DOCUMENTS]
        joined = ("\n\n".join(texts[at :: len(ids)]) for at in range(len(ids)))
        write_json_lines(path, [{"id": k, "title": k, "text": t} for k, t in zip(ids, joined)])

    def _few_jsonl(self, path):
        write_json_lines(path, self.records()[::50])

    def _vectors_parquet(self, path):
        """Random vectors, which cost as much to store and search as a model's."""
        records = self.records()
        vectors = np.random.default_rng(0).normal(size=(len(records), 384)).astype(np.float32)
        FORMATS["docs.parquet"].write(path, [r | {"vector": v} for r, v in zip(records, vectors)])

    def _collection(self, path):
        Collection.build(self["docs.jsonl"], path)

    def _long_collection(self, path):
        Collection.build(self["long.jsonl"], path)

    def _semantic_collection(self, path):
        Collection.build(self["vectors.parquet"], path, vector_field="vector", model=USUAL_MODEL)

    def _tantivy(self, path, source="docs.jsonl"):
        path.mkdir()
        peers.tantivy_index(FORMATS["docs.jsonl"].read(self[source]), str(path))

    def _long_tantivy(self, path):
        self._tantivy(path, "long.jsonl")

    def _matrix_npz(self, path):
        sparse.save_npz(path, Collection.open(self["collection"]).term_matrix().matrix, False)

    def _linkage_npy(self, path):
        np.save(path, Collection.open(self["collection"]).linkage()[1])
