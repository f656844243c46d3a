"""Another system's run, lined up with a testbed."""

from typing import Any

from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.progress import log
from dendrosearch.data.testsets.runs import Run, read_run
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import ALMOST_NONE, ChanceTest, IdMatcher, some
from dendrosearch.eval.testbed.testbed import Testbed

_NUMBERED_OTHERWISE = (
    "they may number the topics differently, which --topics mends. To take the numbers as they "
    "are, pass --topic-numbers id"
)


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
    wanted, notes = [topic.id for topic in testbed.every_topic], []
    if not testbed.is_trusted and _may_go_by_position(run, wanted):
        renumbered = {str(at): run[key] for at, key in enumerate(sorted(run, key=int), 1)}
        if chance_test(renumbered).found > 2 * chance_test(run).found:
            run = renumbered
            notes.append(f"The judgments number the topics of {name} by their order, not by id.")
    if len(run.keys() & wanted) < ALMOST_NONE * min(len(given), len(wanted)):
        raise InputError(
            f"The run {name!r} has almost none of the judged topics: it has {some(given)}, "
            f"and they are {some(wanted)}."
        )
    is_chance = chance_test(run).is_chance
    if is_chance and not testbed.is_trusted:
        if not chance_test({topic: hits[::-1] for topic, hits in run.items()}).is_chance:
            raise InputError(
                f"The run {name!r} has its relevant documents last, as if its scores were ranks or "
                "distances; a better hit needs a higher score."
            )
        if any(topic.words for topic in testbed.topics):
            raise ChanceTest.refusal(f"The run {name!r} finds")
        raise ChanceTest.refusal(f"The run {name!r} finds", _NUMBERED_OTHERWISE)
    if is_chance:
        notes.append(f"{name} finds the relevant documents no better than chance.")
        log.warning("%s", notes[-1])
    if unknown := [key for key in listed if key not in documents.numbers]:
        count = counted(len(unknown), "document")
        notes.append(f"{name} lists {count} that the collection lacks: {some(unknown)}.")
    return run, notes


def _may_go_by_position(run: Run, wanted: list[str]) -> bool:
    """Whether a run's topics have gaps, and the judged ones count up to as many, as Cranfield's."""
    numbers = [int(key) for key in run if key.isdecimal()]
    has_gaps = len(numbers) == len(run) and max(numbers) - min(numbers) >= len(run)
    return has_gaps and set(wanted) == set(map(str, range(1, len(run) + 1)))
