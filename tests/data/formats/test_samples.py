"""Real files, as the programs that people use have saved them."""

import pytest

from dendrosearch import Collection

# How many documents each has, and a phrase that one can see in it.
SAMPLES = {
    "citations/article.nxml": (1, "organismal complexity"),
    "citations/cinahl.csv": (10, "debuted on Earth's stage"),
    "citations/embase.ris": (10, "fossil feathers"),
    "citations/embase.xlsx": (10, "fossil feathers"),
    "citations/endnote.ris": (10, "specimen of Haplocanthosaurus"),
    "citations/eric_ovid.ris": (10, "Dinosaur Boom"),
    "citations/openalex.csv": (9, "bibliographic compilation"),
    "citations/pubmed.csv": (10, "prehistoric genomics"),
    "citations/pubmed.xml": (1, "patients with mild asthma"),
    "citations/rayyan.csv": (10, "fossil feathers"),
    "citations/refworks.tsv": (100, "intra-arterial angiotensin"),
    "citations/scopus.csv": (10, "global climate patterns"),
    "citations/scopus.ris": (10, "global climate patterns"),
    "citations/web-of-science-tabs.txt": (20, "channels and conduits"),
    "citations/web-of-science.ris": (2, "reconstitution experiments"),
    "citations/zotero.csv": (10, "fossil feathers"),
    "citations/zotero.ris": (10, "fossil feathers"),
    "office/comments.docx": (1, "a tachyon walks"),
    "office/endnotes.docx": (1, "a tachyon walks"),
    "office/footnotes.docx": (1, "a tachyon walks"),
    "office/sample.docx": (1, "multi-agent conversation"),
    "office/sample.epub": (1, "test paragraph"),
    "office/sample.ods": (340, "returns the average"),
    "office/sample.odt": (1, "multiple spaces"),
    "office/sample.pptx": (1, "multi-agent conversation"),
    "office/sample.rtf": (1, "they are lovely"),
    "office/sample.xls": (1, "gamma delta"),
    "office/strict-format.docx": (1, "test"),
    "pdf/columns.pdf": (1, "consectetuer adipiscing elit"),
    "pdf/form.pdf": (1, "Alice"),
    "pdf/hyphens.pdf": (1, "crucial building block"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_real_file(real_data, tmp_path, name):
    count, phrase = SAMPLES[name]
    collection = Collection.build(real_data.DATA / "samples" / name, tmp_path, cluster=False)
    assert len(collection) == count
    hit, *_ = collection.search(f'"{phrase}"').hits
    assert hit.title
    if name.startswith("citations"):
        assert {"authors", "year"} <= collection.document(hit.id).fields.keys()
