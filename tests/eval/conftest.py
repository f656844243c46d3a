import pytest

from dendrosearch import Collection
from tests.corpus import TOPICS, make_records


@pytest.fixture(scope="session")
def topics():
    return {str(number): words.split()[0] for number, words in enumerate(TOPICS.values(), 1)}


@pytest.fixture(scope="session")
def qrels():
    """Two thirds of each subject's documents are relevant, so that no E is 0."""
    records = [record for at, record in enumerate(make_records()) if at % 3]
    return {
        str(number): {record["id"]: 1 for record in records if record["topic"] == subject}
        for number, subject in enumerate(TOPICS, 1)
    }


@pytest.fixture(scope="session")
def report(collection, topics, qrels):
    return collection.evaluate(topics, qrels)


@pytest.fixture
def files(tmp_path, topics, qrels):
    """The options that give the topics and judgments as files."""
    (tmp_path / "topics").write_text("".join(f"{key}\t{words}\n" for key, words in topics.items()))
    lines = (f"{topic} 0 {key} 1\n" for topic, graded in qrels.items() for key in graded)
    (tmp_path / "qrels").write_text("".join(lines))
    return "--topics", tmp_path / "topics", "--qrels", tmp_path / "qrels"


@pytest.fixture(scope="session")
def real(real_data, tmp_path_factory):
    """A judged collection by its name, built once."""
    built = {}

    def real(name):
        if name not in built:
            built[name] = Collection.build(
                real_data.judged(name).source, tmp_path_factory.mktemp(name)
            )
        return built[name], *real_data.judged(name)[1:]

    return real
