"""No damaged byte reaches an answer, and what can be mended is."""

import json
import shutil

import pytest
from whoosh import index as whoosh

from benchmarks import faults
from dendrosearch import Collection
from dendrosearch.base.errors import CollectionError, InputError, RefusedError
from dendrosearch.web import create_app
from tests.corpus import make_records
from tests.store.test_safety import FIXTURE
from tests.store.test_transactions import files_in, strays_in


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def flip(folder, pattern):
    content = bytearray((path := next(folder.glob(pattern))).read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    return path.name


def in_whoosh(folder):
    with whoosh.open_dir(str(folder / "whoosh")).searcher() as searcher:
        ids = sorted(fields["id"] for fields in searcher.all_stored_fields())
        return ids, sorted(hit["id"] for hit in searcher.documents(text="oven"))


def test_seeded_faults_change_no_answer_or_are_named(copy):
    assert set(faults.outcomes(copy, "solar panels", 80)) == set(faults.SOUND)


def test_verify_names_every_damaged_file(cli, copy):
    assert "match their checksums" in cli("verify", copy).stdout
    names = flip(copy, "arrays/tree-*"), flip(copy, "whoosh/*.pst")
    for flags in ([], ["--repair"]):
        result = cli("verify", copy, *flags)
        assert result.exit_code == 3 and all(name in result.stderr for name in names)


@pytest.mark.parametrize("mend", ["verify", "add"])
def test_searches_need_no_whoosh_folder_and_it_is_written_again(cli, copy, collection, mend):
    ids, ovens = in_whoosh(copy)
    shutil.rmtree(copy / "whoosh")
    assert Collection.open(copy).search("oven") == collection.search("oven")
    assert "verify --repair" in cli("verify", copy).stderr
    Collection.open(copy).cluster("other")
    if mend == "verify":
        assert cli("verify", copy, "--repair").exit_code == 0
    else:
        Collection.open(copy).add([{"id": "z", "text": "zebra"}])
    assert in_whoosh(copy) == (ids + ["z"] * (mend == "add"), ovens)
    assert Collection.verify(copy).files and not strays_in(copy)


def test_a_write_never_blesses_damage(copy):
    name = flip(copy, "whoosh/*.pst")
    Collection.open(copy).add([{"id": "z", "text": "zebra"}])
    with pytest.raises(CollectionError, match=name):
        Collection.verify(copy)
    assert Collection.verify(copy, repair=True).rewritten == 1
    name = flip(copy, "arrays/segment-*")
    with pytest.raises(CollectionError, match=name):
        Collection.open(copy).remove("z")
    assert len(Collection.build(make_records(), copy, replace=True)) == 120


@pytest.mark.parametrize("damage", [flip, lambda folder, name: next(folder.glob(name)).unlink()])
@pytest.mark.parametrize("pack", ["tree", "neighborhoods", "embeddings", "segment", "catalog"])
def test_damage_does_not_switch_off_the_guard(tmp_path, pack, damage):
    records = [record | {"v": [1, at]} for at, record in enumerate(make_records(5))]
    Collection.build(records, tmp_path, vector_field="v")
    damage(tmp_path, f"arrays/{pack}-*")
    finding = "damaged collection had" if pack in ("segment", "catalog") else "20 of their 20"
    with pytest.raises(RefusedError, match=finding):
        Collection.build([{"message": "Rate limit exceeded"}], tmp_path, replace=True)
    Collection.build(records, tmp_path, replace=True)
    assert Collection.verify(tmp_path).files


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace('"generation": 1', '"generation": 7'),
        lambda text: text.replace('"dendrosearch"', '"dendrosearci"'),
        lambda text: text[:200],
        lambda text: "",
    ],
    ids=["value", "product", "cut", "empty"],
)
def test_force_rebuilds_over_a_damaged_manifest(cli, copy, jsonl, damage):
    (copy / "manifest.json").write_text(damage((copy / "manifest.json").read_text()))
    for name in (mine := {"notes.txt", "arrays/mine.pack"}):
        (copy / name).write_text("mine")
    before, index = files_in(copy), ("index", jsonl(make_records(2)), "-o", copy, "--replace")
    refused = cli(*index)
    assert refused.exit_code == 3 and "--replace --force" in refused.stderr
    with pytest.raises(InputError, match="searchable"):  # after it has written a segment
        Collection.build([{"text": "the"}], copy, replace=True, force=True)
    assert files_in(copy) == before
    assert cli(*index, "--force").exit_code == 0
    assert Collection.verify(copy).files and strays_in(copy) == mine
    assert len(in_whoosh(copy)[0]) == 8


def test_force_does_not_overwrite_another_programs_manifest(copy):
    (copy / "manifest.json").write_text('{"name": "my app"}')
    before = files_in(copy)
    with pytest.raises(CollectionError, match="is not a collection"):
        Collection.build(make_records(2), copy, replace=True, force=True)
    assert files_in(copy) == before


def test_a_server_does_not_switch_to_a_damaged_snapshot(copy):
    client = create_app(copy).test_client()
    Collection.open(copy).add([{"id": "z", "text": "zebra"}])
    flip(copy, "arrays/catalog-*")
    for _ in range(2):
        assert (
            client.get("/api/health").json.items() >= {"status": "stale", "documents": 120}.items()
        )
    Collection.build(make_records(2), copy, replace=True, force=True)
    assert client.get("/api/health").json.items() >= {"status": "ok", "documents": 8}.items()


def test_format_1_is_read_as_it_is_and_the_first_write_upgrades_it(tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "c")
    before, collection = files_in(folder), Collection.open(folder)
    clusters = {collection.search("otters", tree=tree).best.id for tree in ("default", "co")}
    members = {key: {each.id for each in collection.members(key)} for key in clusters}
    assert not Collection.verify(folder).has_checksums and files_in(folder) == before
    collection.remove("chess-1")
    assert json.loads((folder / "manifest.json").read_text())["format"] == 2
    assert Collection.verify(folder).has_checksums and len(collection) == 22
    assert members == {key: {each.id for each in collection.members(key)} for key in clusters}
    assert collection.rank("", 1, "semantic", vector=[0, 0, 1, 0])[0][0].startswith("river")
