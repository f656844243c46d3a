"""Names from a language model, against a stand-in server on loopback."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from dendrosearch import Collection
from dendrosearch.topics.naming.language_model import LanguageModel
from tests.corpus import make_records


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        requests, replies = self.server.requests, self.server.replies
        requests.append((self.path, self.headers["Authorization"], body))
        status, reply = replies.get(len(requests)) or completion(f'"Subject {len(requests)}."\n')
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.replies = [], {}
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def names(folder):
    return [topic.label for topic in Collection.open(folder).overview().topics]


def test_names_are_asked_for_stored_and_kept(cli, build, server):
    collection = build(make_records(40))
    folder = collection._snapshot.folder.path
    result = cli("name", folder, "--llm", server.url, "--model", "small")
    assert names(folder) == [f"Subject {at}" for at in range(1, 5)]
    assert f"Named {len(server.requests)} of {len(server.requests)} topics." in result.stdout

    path, authorization, body = server.requests[-1]
    assert (path, authorization, body["model"]) == (
        "/v1/chat/completions",
        "Bearer secret-key",
        "small",
    )
    sent = json.loads(body["messages"][-1]["content"])
    assert sent["parent"] == "Subject 4" and sent["terms"]
    assert set(sent["typical_titles"]) <= {own["title"] for own in make_records(40)}
    assert not any(b"secret-key" in own.read_bytes() for own in folder.rglob("*") if own.is_file())

    collection.add([{"id": "new", "text": "oven flour crust"}])
    collection.cluster()
    assert sorted(names(folder)) == [f"Subject {at}" for at in range(1, 5)]


@pytest.mark.parametrize(
    "reply",
    [
        completion(None),
        completion("Sure! Here is a name:\nBaking"),
        completion("A name that goes on for far longer than fifty characters"),
        completion("Bak", "length"),
        completion("subject 1"),
        completion("\x1b[31mRed"),
        (200, {"choices": []}),
        (200, "<html>"),
        (500, {}),
    ],
)
def test_a_bad_reply_keeps_the_old_name(build, server, reply):
    collection, server.replies = build(make_records()), {2: reply}
    old = collection.overview().topics[1].label
    renamings = collection.name_topics(server.url, "small")
    assert [each.after for each in renamings] == ["Subject 1", None, "Subject 3", "Subject 4"]
    assert collection.overview().topics[1].label == old


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "--key-variable"), (404, "/v1"), (302, "302"), (503, "No reply")]
)
def test_a_server_that_never_works_changes_nothing(cli, build, server, status, advice):
    folder = build(make_records())._snapshot.folder.path
    server.replies = dict.fromkeys(range(9), (status, {}))
    before = (folder / "manifest.json").read_bytes()
    result = cli("name", folder, "--llm", server.url, "--model", "small")
    assert result.exit_code == 1 and advice in result.stderr and "secret" not in result.stderr
    assert (folder / "manifest.json").read_bytes() == before


def test_the_usual_key_is_not_for_a_plain_connection_to_another_host(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    assert LanguageModel("http://models.example/v1", "small")._key() == ""
    assert LanguageModel("http://models.example/v1", "small", "OPENAI_API_KEY")._key()
