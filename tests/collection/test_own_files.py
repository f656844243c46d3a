"""What people meet in a folder of their own files: scans, accents, and notes like no others."""

import pytest

from tests.corpus import make_records
from tests.data.formats.test_office import pdf_of
from tests.data.sources.test_sources import write


@pytest.fixture
def files(tmp_path):
    texts = {f"notes/{own['id']}.txt": own["text"] for own in make_records(12)}
    scans = {f"old scans/{name}.pdf": pdf_of([]) for name in ("Impôts", "passport", "visa")}
    return write(tmp_path / "files", texts | scans)


def test_scans_are_not_copies_of_each_other(build, files):
    answer = build(files).search('path:"old scans"')
    assert (len(answer.hits), answer.copies) == (3, 0)


def test_a_move_does_not_pass_to_another_scan(build, files):
    collection = build(files)
    topic = collection.overview().topics[0]
    collection.move(["old scans/visa.pdf"], topic.id)
    (files / "old scans" / "visa.pdf").unlink()
    collection.sync()
    assert not [own for own in collection.members(topic.id) if own.id.endswith(".pdf")]


@pytest.mark.parametrize("query", ["impots", "Impôts", "path:impots"])
def test_a_name_is_found_with_or_without_its_accents(build, files, query):
    assert build(files).search(query).hits[0].id == "old scans/Impôts.pdf"


def test_a_phrase_runs_over_the_number_of_a_page(build, tmp_path):
    pages = [[(10, "Pay 7 for the water"), (9, "4")], [(10, "charges, or"), (10, "7"), (9, "5")]]
    collection = build(write(tmp_path / "files", {"lease.pdf": pdf_of(*pages)}))
    assert collection.document("lease.pdf").text == "Pay 7 for the water\n\ncharges, or\n7"
    assert collection.search('"water charges"').total == 1


def test_a_note_that_shares_one_word_with_a_hit_is_not_related_to_it(build):
    def words(stem):
        return " ".join(
            f"{stem}{first}{second}x" for first in "bcdfghjklm" for second in "klmnpqrt"
        )

    texts = [f"aardvark gardener {words('a')}", words("a"), f"gardener {words('e')} {words('i')}"]
    hits = build(texts=[*texts, words("e"), words("i")]).search("aardvark").hits
    assert [hit.id for hit in hits] == ["0", "1"]
