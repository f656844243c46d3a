import asyncio

import pytest
from langchain_core.documents import Document

from dendrosearch.integrations.langchain import Retriever


@pytest.fixture
def notes(build):
    by = {"author": {"name": "Okapi", "teams": [{"city": "Lyon"}]}, "page": 3}
    return build([
        Document("Otters swim in the river.", id="a", metadata=by | {"text": "kept", "id": 7}),
        Document("Otters sleep in a burrow.", metadata={"author": {"name": "Smart"}, "id": "b"}),
        Document("Otters eat fish.", metadata={"author": {"name": "Smart"}, "id": "b"}),
    ])  # fmt: skip


def test_documents_go_in_and_come_back_with_their_metadata(notes):
    assert len(notes) == 3  # two chunks share their text's id
    [found] = Retriever(collection=notes, k=1).invoke("what swims?")
    assert (found.id, found.page_content) == ("a", "Otters swim in the river.")
    assert found.metadata["author"]["name"] == "Okapi" and found.metadata["page"] == 3
    assert (found.metadata["metadata_text"], found.metadata["metadata_id"]) == ("kept", 7)
    assert notes.add(Document("Beavers build dams.", id="c")).added == 1


@pytest.mark.parametrize(
    "filters",
    [{"author.name": "okapi"}, {"author": {"name": "Okapi"}}, {"author.teams.city": ["Lyon"]}],
)
def test_nested_metadata_can_be_filtered(notes, filters):
    retriever = Retriever(collection=notes)
    assert len(retriever.invoke("otters")) == 3
    assert [own.id for own in retriever.invoke("otters", filters=filters)] == ["a"]
    assert [own.id for own in asyncio.run(retriever.ainvoke("otters", filters=filters))] == ["a"]


@pytest.mark.parametrize("field", ["author.name", "author_name"])
def test_a_query_can_name_a_nested_field(notes, field):
    assert [hit.id for hit in notes.search(f"otters {field}:okapi").hits] == ["a"]


def test_a_misspelt_option_is_refused(notes):
    with pytest.raises(ValueError, match="filter"):
        Retriever(collection=notes, filter={"page": 3})
