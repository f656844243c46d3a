import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.corpus import make_records
from tests.test_docs import MANUAL, examples


def test_a_client_browses_searches_and_reads_in_short_replies(build):
    book = "\n\n".join(f"Part {n} tells of the harbour. " * 20 for n in range(300)) + "\n\nA zebra."
    records = [*make_records(), {"id": "book", "title": "Long " * 999, "text": book}]
    collection = build(records)
    [example] = examples(MANUAL, "json")
    [own] = json.loads(example)["mcpServers"].values()
    words = ["-m", own["command"], *own["args"][:-1], str(collection._snapshot.folder.path)]

    async def talk(session):
        async def call(tool, **arguments):
            reply = await session.call_tool(tool, arguments)
            text = reply.content[0].text
            assert len(text) < 12_000
            return text if reply.is_error else json.loads(text)

        tools = (await session.list_tools()).tools
        assert {tool.name for tool in tools} == {"search", "topics", "read"}
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
        topic = (await call("topics"))["subtopics"][0]
        assert topic["name"] == collection.explore().path[0].children[0].label
        inside = await call("search", query="winter", topic=topic["id"], k=20)
        members = {own.id for own in collection.members(topic["id"])}
        assert inside["hits"] and {hit["id"] for hit in inside["hits"]} <= members
        [hit] = (await call("search", query="zebra"))["hits"]
        assert "A zebra." in (await call("read", id=hit["id"], start=hit["start"]))["text"]
        assert (await call("read", id="book"))["next"] == 2000
        assert "'nothing'" in await call("read", id="nothing")
        assert "20" in await call("search", query="winter", k=500)
        collection.add([{"id": "new", "text": "A quagga."}])
        assert (await call("search", query="quagga"))["hits"][0]["id"] == "new"

    async def run():
        server = StdioServerParameters(command=sys.executable, args=words)
        async with stdio_client(server, sys.__stderr__) as pipes, ClientSession(*pipes) as session:
            await session.initialize()
            await talk(session)

    asyncio.run(run())
