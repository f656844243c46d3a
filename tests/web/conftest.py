import pytest

from dendrosearch import Collection
from dendrosearch.web import create_app
from tests.corpus import make_records

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(1)</script>"


def site_records(seed=0):
    """Only the documents about otters are from 2024."""
    return [
        record
        | {"date": "2024-03-01" if "otters" in record["topic"] else "2020-06-15"}
        | {"url": f"https://example.org/{record['id']}"}
        for record in make_records(60, seed)
    ]


@pytest.fixture(scope="session")
def site_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "Hobbies"
    Collection.build(site_records(), folder).cluster("co", method="shcoclust")
    Collection.open(folder).review("Pets", "otters").mark("river-1", True)
    return folder


@pytest.fixture(scope="session")
def hostile_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile") / "<b>"
    records = [
        {"id": f"{MARKUP}{at}", "title": f"={MARKUP}", "text": f"{record['text']} {MARKUP}"}
        | {MARKUP: MARKUP[at % 2 :], "url": "javascript:alert(1)"}
        for at, record in enumerate(make_records(5))
    ]
    Collection.build(records, folder)
    return folder


@pytest.fixture(scope="session")
def client(site_folder):
    return create_app(site_folder).test_client()
