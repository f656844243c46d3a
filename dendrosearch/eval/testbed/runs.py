"""Another system's run, lined up with a testbed."""

from typing import Any

from dendrosearch.base.errors import InputError, counted
from dendrosearch.data.testsets.runs import Run, read_run
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import ALMOST_NONE, ChanceTest, IdMatcher, some
from dendrosearch.eval.testbed.testbed import Testbed


def load_run(
    collection: EvaluatedCollection, testbed: Testbed, name: str, source: Any
) -> tuple[Run, list[str]]:
    """Read a run, with the judgments' topic ids and the collection's document ids, and notes."""
    given = read_run(source)
    listed = dict.fromkeys(key for hits in given.values() for key, _ in hits)
    documents = IdMatcher(collection, listed)
    if len(documents.numbers) < ALMOST_NONE * len(listed):
        raise documents.foreign(f"The run {name!r} lists", listed)
    run = {topic: [(documents.id(k), score) for k, score in hits] for topic, hits in given.items()}

    def chance_test(run: Run) -> ChanceTest:
        tops = ([key for key, _ in run.get(topic.id, [])[:10]] for topic in testbed.topics)
        return ChanceTest.of(collection, testbed.topics, tops)

    by_id = {key: run[own] for key, own in testbed.file_ids.items() if own in run}
    if any(key != own for key, own in testbed.file_ids.items()):
        run = max(run, by_id, key=lambda own: chance_test(own).found)
    wanted = [topic.id for topic in testbed.every_topic]
    if len(run.keys() & wanted) < ALMOST_NONE * min(len(given), len(wanted)):
        raise InputError(
            f"The run {name!r} has almost none of the judged topics: it has {some(given)}, "
            f"and they are {some(wanted)}."
        )
    if not testbed.is_trusted and chance_test(run).is_chance:
        if not chance_test({topic: hits[::-1] for topic, hits in run.items()}).is_chance:
            raise InputError(
                f"The run {name!r} has its relevant documents last, as if its scores were ranks or "
                "distances; a better hit needs a higher score."
            )
        raise ChanceTest.refusal(f"The run {name!r} finds")
    unknown = [key for key in listed if key not in documents.numbers]
    count = counted(len(unknown), "document")
    note = f"{name} lists {count} that the collection lacks: {some(unknown)}."
    return run, [note] if unknown else []
