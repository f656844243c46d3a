"""A retriever for LangChain, which gives passages."""

from typing import Any

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import run_in_executor
from pydantic import ConfigDict

from dendrosearch.collection.collection import Collection
from dendrosearch.retrieval.answers import FoundPassage


class Retriever(BaseRetriever):
    """Finds the best passages for a question. `invoke` can be given these options too."""

    model_config = ConfigDict(extra="forbid")  # a misspelt `filters` must not pass unnoticed

    collection: Collection
    k: int = 4
    ranker: str = "default"
    filters: dict[str, Any] | None = None
    within: str | None = None

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **given: Any
    ) -> list[Document]:
        usual = {name: getattr(self, name) for name in ("k", "ranker", "filters", "within")}
        given.pop("verbose", None)  # which is for LangChain's own callbacks
        return list(map(_as_document, self.collection.passages(query, **usual | given)))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **given: Any
    ) -> list[Document]:
        """LangChain's own would drop the options."""
        find = self._get_relevant_documents
        return await run_in_executor(None, find, query, run_manager=run_manager.get_sync(), **given)


def _as_document(passage: FoundPassage) -> Document:
    facts = {name: value for name, value in vars(passage).items() if value not in (None, "")}
    fields, text = facts.pop("fields"), facts.pop("text", "")
    key = f"{passage.id}#{passage.start}" if passage.start else passage.id
    # The user's own metadata, such as a loader's page number, comes back as it was given.
    return Document(text, id=key, metadata=facts | fields)
