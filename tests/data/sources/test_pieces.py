"""A large table read in pieces, against the same table read whole."""

import csv
import json
import random

import pyarrow
import pytest
from pyarrow import parquet

from dendrosearch.data.sources.reader import SourceReader


def write(path, rows, ending):
    if path.suffix == ".parquet":
        parquet.write_table(
            pyarrow.Table.from_pylist(rows), path, len(ending) * 2000 + 700, compression=None
        )
    elif path.suffix == ".jsonl":
        lines = [json.dumps(row, ensure_ascii=False) + ending * row["gap"] for row in rows]
        path.write_text("".join(lines), "utf-8-sig", newline="")
    else:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            separator = "\t" if path.suffix == ".tsv" else ","
            options = {
                "delimiter": separator,
                "lineterminator": ending,
                "quoting": csv.QUOTE_NONNUMERIC,
            }
            csv.writer(file, **options).writerows([rows[0], *(row.values() for row in rows)])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".tsv", ".parquet"])
def test_pieces_give_the_documents_of_the_whole(tmp_path, monkeypatch, suffix, ending):
    monkeypatch.setattr("dendrosearch.data.sources.pieces.PIECE_BYTES", 36_000)
    chance, words = random.Random(suffix + ending), ["otter", "é", ",", "\n", '"', "river bank"]
    rows = [
        {"gap": chance.choice([1, 1, 2]), "text": f"{n} " + " ".join(chance.choices(words, k=8))}
        for n in range(4000)
    ]
    write(path := tmp_path / f"table{suffix}", rows, ending)
    [whole] = SourceReader({}).listed({str(path): path.name})
    pieces = SourceReader({}).in_pieces(whole)
    found = [document for piece in pieces for document in SourceReader({}).read([piece])]
    assert len(pieces) > 1 and len(found) == 4000 and found == list(SourceReader({}).read([whole]))


def test_an_array_stays_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("dendrosearch.data.sources.pieces.PIECE_BYTES", 10_000)
    (path := tmp_path / "a.json").write_text(json.dumps([{"text": "otter"}] * 4000, indent=1))
    [whole] = SourceReader({}).listed({str(path): path.name})
    assert SourceReader({}).in_pieces(whole) == [whole]
