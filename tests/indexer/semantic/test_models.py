"""A sentence model is used as it asks to be, at the revision that was recorded, and never twice."""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from onnx import helper, numpy_helper

from dendrosearch import Collection
from dendrosearch.base.errors import ModelError
from dendrosearch.indexer.semantic import model as models
from dendrosearch.indexer.semantic.encoder import Encoder
from dendrosearch.indexer.semantic.hub import Usage, find_model, usage_of
from dendrosearch.web import create_app
from tests.corpus import make_records

WORDS = ["[UNK]", "[CLS]", "[SEP]", "ask", "tell", "otters", "bread"]
RECORDS = [{"id": word, "text": word} for word in WORDS[-2:]]


def write_model(folder, settings=None, is_split=False, seed=0):
    """A token's vector is its row of a table, which for seed 0 is its own axis, plus their mean."""
    (folder / "onnx").mkdir(parents=True)
    table = np.roll(np.eye(len(WORDS), 64, dtype=np.float32), 9 * seed, axis=1)
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["own"]),
        helper.make_node("ReduceMean", ["own"], ["mean"], axes=[1]),
        helper.make_node("Add", ["own", "mean"], ["out"]),
    ]
    ends = [
        [helper.make_tensor_value_info(name, kind, None)]
        for name, kind in (("input_ids", onnx.TensorProto.INT64), ("out", onnx.TensorProto.FLOAT))
    ]
    graph = helper.make_graph(nodes, "table", *ends, [numpy_helper.from_array(table, "table")])
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(
        network,
        folder / "onnx/model.onnx",
        save_as_external_data=is_split,
        location="model.onnx_data",
    )
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
        | {"max_input_chars_per_word": 100, "vocab": {word: at for at, word in enumerate(WORDS)}},
    }
    for name, content in {"tokenizer.json": tokenizer, **(settings or {})}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for Hugging Face's downloads, which fills a cache as the real ones do."""

    class Hub:
        main, asked = "a" * 40, []

    def download(name, file, revision=None):
        Hub.asked.append(file)
        commit, cache = revision or Hub.main, tmp_path / "cache" / "models--our--model"
        if not (source := tmp_path / commit / file).is_file():
            error = EntryNotFoundError(file)
            error.response = SimpleNamespace(status_code=404)
            raise error
        blob, link = cache / "blobs" / f"{commit}{source.name}", cache / "snapshots" / commit / file
        for path in (blob, link, cache / "refs" / "main"):
            path.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(shutil.copy(source, blob), link.parent))
        (cache / "refs" / "main").write_text(Hub.main)
        return str(link)

    def forget():
        shutil.rmtree(tmp_path / "cache")
        models._encoders.clear()

    Hub.forget = forget
    write_model(tmp_path / ("a" * 40), is_split=True)
    write_model(tmp_path / ("b" * 40), seed=1)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(models, "_encoders", {})
    return Hub


def test_the_models_own_settings_are_used(build, tmp_path):
    settings = {
        "1_Pooling/config.json": {
            "pooling_mode_cls_token": True,
            "pooling_mode_mean_tokens": False,
        },
        "sentence_bert_config.json": {"max_seq_length": 4},
        "config_sentence_transformers.json": {"prompts": {"query": "ask ", "document": "tell "}},
    }
    semantics = build(
        RECORDS, model=write_model(tmp_path / "m", settings)
    )._snapshot.contents.semantics
    assert semantics.usage == Usage("cls", 4, "ask ", "tell ")
    # Each piece is [CLS], the prefix, one word and [SEP], and gives [CLS] plus their mean.
    for is_query, expected in ((True, [0, 10, 2, 2, 0, 1, 1]), (False, [0, 10, 2, 0, 2, 1, 1])):
        vector = semantics.encoder().embed("otters bread", is_query)[: len(WORDS)]
        np.testing.assert_allclose(vector, expected / np.linalg.norm(expected), atol=1e-6)


def test_the_recorded_revision_is_fetched_once_whatever_the_hub_has_since(build, hub):
    collection = build(RECORDS, model="our/model")
    assert collection.info()["embeddings"]["revision"] == hub.main
    hub.main = "b" * 40
    hub.forget()
    assert collection.rank("otters", 1, "semantic")[0][0] == "otters"
    models._encoders.clear()
    hub.asked.clear()
    assert collection.rank("bread", 1, "semantic")[0][0] == "bread" and hub.asked == []


@pytest.mark.parametrize("missing", [{"X-Error-Code": "EntryNotFound"}, {}], ids=["hub", "mirror"])
@pytest.mark.parametrize("failing", ["1_Pooling/config.json", "onnx/model.onnx_data"])
def test_a_passing_error_is_not_a_missing_file(tmp_path, monkeypatch, failing, missing):
    settings = {"1_Pooling/config.json": {"pooling_mode_cls_token": True}}
    folder, down = write_model(tmp_path / "m", settings, is_split=True), {failing}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = folder / (name := self.path.split("/", 5)[-1])
            content = path.read_bytes() if path.is_file() else b""
            self.send_response(503 if name in down else 200 if content else 404)
            headers = {"X-Repo-Commit": "a" * 40, "ETag": sha256(content).hexdigest()}
            for header in (
                (headers if content else missing) | {"Content-Length": len(content)}
            ).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content * (self.command == "GET"))

        def do_HEAD(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        download = partial(hf_hub_download, endpoint=f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between its tries
        try:
            for may_download in (True, False):
                with pytest.raises(ModelError, match="Cannot get"):
                    find_model("our/model", None, may_download)
            down.clear()
            files = find_model("our/model", None, may_download=True)
        finally:
            server.shutdown()
    assert usage_of("our/model", files).pooling == "cls" and (files.folder / failing).is_file()


def test_a_server_without_its_model_answers_by_words_until_it_comes(build, hub, monkeypatch):
    folder, may_finish = build(RECORDS, model="our/model")._snapshot.folder.path, Event()
    hub.forget()
    download = sys.modules["huggingface_hub"].hf_hub_download
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda *a, **k: may_finish.wait(30) and download(*a, **k)
    )
    client = create_app(folder).test_client()
    answer = client.get("/api/search?q=otters").json
    assert answer["hits"][0]["id"] == "otters" and "by words alone" in answer["note"]
    assert client.get("/explore?q=otters").status_code == 200
    may_finish.set()
    for _ in range(200):
        if not (note := client.get("/api/search?q=otters").json["note"]):
            break
        time.sleep(0.05)
    assert note is None


def test_a_search_queues_no_telemetry(build, tmp_path):
    folder = build(RECORDS, model=write_model(tmp_path / "m"))._snapshot.folder.path
    (home := tmp_path / "home").mkdir()
    kept = {key: os.environ[key] for key in ("PATH", "NUMBA_CACHE_DIR") if key in os.environ}
    command = [sys.executable, "-m", "dendrosearch", "search", folder, "otters"]
    subprocess.run(command, env=kept | {"HOME": str(home)}, check=True, capture_output=True)
    assert [path for path in home.rglob("*") if "onnxruntime" in path.name] == []


def test_a_stopped_or_repeated_build_embeds_no_text_twice(tmp_path, monkeypatch):
    records, options = make_records(25), {"model": write_model(tmp_path / "m"), "replace": True}
    fresh = Collection.build(records, tmp_path / "fresh", **options)
    texts, embed, limit = [], Encoder.embed, 70

    def counting(self, text, is_query=False):
        texts.extend([text] * text.startswith("On "))
        if len(texts) > limit:
            raise KeyboardInterrupt
        return embed(self, text, is_query)

    monkeypatch.setattr(Encoder, "embed", counting)
    monkeypatch.setattr("dendrosearch.base.parallel.threads.thread_count", lambda: 1)
    with pytest.raises(KeyboardInterrupt):
        Collection.build(records, folder := tmp_path / "c", **options)
    with (folder / "embeddings.journal").open("ab") as journal:
        journal.write(b"half an entry")
    limit, counts = 1000, []
    for own in (records, [*records, records[0] | {"id": "new", "text": "otters"}], records):
        texts.clear()
        built = Collection.build(own, folder, **options)
        counts.append(len(texts))
    assert counts == [100 - 64, 1, 0] and not (folder / "embeddings.journal").exists()
    assert built.rank("otters", 100, "semantic") == fresh.rank("otters", 100, "semantic")
