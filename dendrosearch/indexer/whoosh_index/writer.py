"""Writing Whoosh segments, and the table of contents that joins them into an index."""

import io
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from whoosh import analysis, fields
from whoosh.codec.whoosh3 import W3Codec, W3Segment
from whoosh.filedb.filestore import RamStorage
from whoosh.index import TOC
from whoosh.support.charset import accent_map
from whoosh.util.numeric import byte_to_length

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.sorting import numbered
from dendrosearch.indexer.analysis.analyzer import NLTK_PORTER, WHOOSH_PORTER, Analyzer
from dendrosearch.indexer.fields import TEXT_FIELDS
from dendrosearch.indexer.postings import Postings, invert
from dendrosearch.indexer.whoosh_index.blocks import encode_postings
from dendrosearch.indexer.whoosh_index.term_table import TermTable

INDEX_NAME = "MAIN"

_STORED = b"}X\2\0\0\0idX%b%bs."  # the pickle of {"id": ...}, given its length and its bytes
_BYTE_LENGTHS = np.array([byte_to_length(byte) for byte in range(255)])


class SegmentEntry(NamedTuple):
    """What the table of contents says of a segment."""

    name: str
    size: int
    field_lengths: dict[str, int]
    deleted: Iterable[int]


def stock_schema(analyzer: Analyzer) -> Any:
    """Make the schema that is pickled into the index, for programs that use plain Whoosh.

    It may hold Whoosh's classes only, so its analyzer is the nearest to ours that they can make.
    """
    chain = analysis.RegexTokenizer(r"\b[^\W\d_](?:\+\+|#|(?:\.[^\W\d_]\b)+)|[^\W_]+(?:'[^\W_]+)*")
    folding = analysis.CharsetFilter(accent_map)
    chain |= analysis.LowercaseFilter() | analysis.CharsetFilter({ord("."): None})
    if not analyzer.stems_accents:
        chain |= folding
    chain |= analysis.StopFilter(analyzer.stop_words, minsize=1)
    if analyzer.stemmer == NLTK_PORTER:  # whose main departure is to keep the y of "day"
        chain |= analysis.PyStemmerFilter("porter")
        chain |= analysis.SubstitutionFilter("(?<=[aeiou])i$", "y")
    elif analyzer.stemmer == WHOOSH_PORTER:
        chain |= analysis.StemFilter()
    elif analyzer.stemmer:
        chain |= analysis.PyStemmerFilter(analyzer.stemmer)
    if analyzer.stems_accents:
        chain |= folding
    text = {name: fields.TEXT(chain) for name in TEXT_FIELDS}
    return fields.Schema(id=fields.ID(stored=True, unique=True), **text)


def write_segment(
    folder: Path, name: str, ids: Strings, terms: Strings, postings: dict[str, Postings]
) -> list[Path]:
    """Write a segment from its sorted terms and each text field's postings. Returns its files."""
    paths = []

    def create(suffix: str) -> io.BufferedWriter:
        paths.append(folder / f"{INDEX_NAME}_{name}.{suffix}")
        return paths[-1].open("xb")

    with create("_stored.col") as file:
        file.write(_stored_column(ids))
    table = TermTable()
    with create("pst") as postings_file:

        def add_field(field: str, terms: Strings, postings: Postings, lengths: Array) -> None:
            blocks, extents = encode_postings(postings, lengths, field in TEXT_FIELDS)
            table.add_field(field, terms, postings, lengths, postings_file.tell() + extents)
            postings_file.write(blocks.data)

        add_field("id", *_id_postings(ids), np.zeros(len(ids), np.uint8))
        for field in TEXT_FIELDS:
            lengths = np.searchsorted(_BYTE_LENGTHS, postings[field].lengths).astype(np.uint8)
            add_field(field, terms, postings[field], lengths)
            with create(f"_{field}_len.col") as file:
                file.write(lengths.data)
    with create("trm") as file:
        table.write(file)
    return paths


def table_of_contents(
    generation: int, analyzer: Analyzer, entries: Iterable[SegmentEntry]
) -> tuple[str, bytes]:
    """Make the name and bytes of the file that joins the segments. Whoosh reads the latest."""
    segments = []
    for entry in entries:
        deleted = set(entry.deleted) or None
        segment = W3Segment(W3Codec(), INDEX_NAME, entry.size, entry.name, deleted)
        segment._fieldlengths = entry.field_lengths
        segments.append(segment)
    storage = RamStorage()
    TOC(stock_schema(analyzer), segments, generation).write(storage, INDEX_NAME)
    [(name, content)] = storage.files.items()
    return name, content


def _id_postings(ids: Strings) -> tuple[Strings, Postings]:
    (keys, terms), rows = numbered(ids), np.arange(len(ids))
    return keys, invert(terms, rows, rows + 1, len(keys))


def _stored_column(ids: Strings) -> bytes:
    """Write a VarBytesColumn: the values, then their lengths, and the type of those."""
    values = [_zlib_frame(_STORED % (len(key).to_bytes(4, "little"), key)) for key in ids.encoded()]
    return b"".join([*values, np.array(list(map(len, values)), ">u2").tobytes(), b"H"])


def _zlib_frame(data: bytes) -> bytes:
    """Wrap `data` in a zlib stream as it is, without setting up a compressor for each id."""
    lengths = struct.pack("<HH", len(data), len(data) ^ 0xFFFF)
    return b"\x78\x01\x01" + lengths + data + zlib.adler32(data).to_bytes(4)
