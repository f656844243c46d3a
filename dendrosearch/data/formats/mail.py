"""Mail and news messages, whose headers say who and when but not what."""

import email
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import chain, islice
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.base.progress import log
from dendrosearch.data.documents import Document
from dendrosearch.data.formats.libraries import parsing
from dendrosearch.data.formats.markup import decode_as, read_html
from dendrosearch.data.formats.spreadsheets import visible_sheets, workbook_document
from dendrosearch.data.formats.whole_file import folder_field
from dendrosearch.data.options import BY_SUFFIX
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.records import NoText
from dendrosearch.data.sources.text import decode, split_before, whole

Attachments = Callable[[str, bytes], str]  # from a file's name and bytes to its words
Reader = Callable[[File, str | None], Iterable[Document]]  # given a format, or None to find it

_HEADER = r"[!-9;-~]+:.*\n(?:[ \t].*\n)*"
_START = re.compile(rf"\s*(?:From \S.*\n)?(?:{_HEADER})+(?:\n|\Z)")
# Python's mailbox needs a plain file, and also starts a message at a sentence such as "From here".
_MBOX_SEPARATOR = re.compile(rb"From (?<![^\n]From )\S+ .*\d\d:\d\d.*\n(?=[!-9;-~]+:|\Z)")
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")


def is_mail(text: str) -> bool:
    headers = _START.match(text)
    lines = f"\n{headers[0]}".lower() if headers else ""
    return "\nfrom:" in lines and "\nsubject:" in lines


def mail_documents(file: File, chunks: Iterator[bytes], reader: Reader) -> Iterator[Document]:
    """Read one message, or each in an mbox file. Headers other than the subject become fields."""
    read, folder = partial(_attached, file, reader), folder_field(file.name)
    head = next(chunks, b"").removeprefix(b"\xef\xbb\xbf").lstrip()
    if not _MBOX_SEPARATOR.match(head):
        yield _message(file.name, whole(chain([head], chunks), b""), read, folder)
        return
    messages = islice(split_before(_MBOX_SEPARATOR, chain([head], chunks)), 1, None)
    for number, message in enumerate(messages, 1):
        yield _message(f"{file.name}:{number}", message.partition(b"\n")[2], read, folder)


def _message(key: str, content: bytes, read: Attachments, more: dict[str, str]) -> Document:
    head, body, *_ = *_BLANK_LINE.split(content, 1), b""
    with parsing("mail message"):
        message = email.message_from_string(decode(head))
        # Most messages are plain, and parsing a body line by line would be most of their cost.
        encoding = message.get("content-transfer-encoding", "").strip().lower()
        if message.get_content_type() == "text/plain" and encoding in ("", "7bit", "8bit"):
            text = decode_as(body, message.get_content_charset())
        else:
            text = _words(email.message_from_bytes(content), read)
    fields = {name.lower(): _header(value) for name, value in message.items()}
    with suppress(KeyError, ValueError, OverflowError):
        fields["date"] = parsedate_to_datetime(fields["date"]).isoformat()
    return Document(key, fields.pop("subject", ""), text, fields | more)


def _words(part: Message, read: Attachments) -> str:
    """Join the words of a message's parts. Of alternative bodies, the first with any is read."""
    kind = part.get_content_type()
    if part.is_multipart():
        members: Any = iter(part.get_payload())
        texts: Iterable[str] = filter(str.strip, (_words(member, read) for member in members))
        if kind == "multipart/alternative":  # Apple Mail puts attachments in the HTML one
            leaves = (own for member in members for own in member.walk() if not own.is_multipart())
            files = (
                own for own in leaves if own.get_filename() or own.get_content_maintype() != "text"
            )
            texts = [*islice(texts, 1), *filter(None, (_words(own, read) for own in files))]
        return "\n".join(texts)
    content: Any = part.get_payload(decode=True) or b""
    if kind in ("text/plain", "text/html") or kind.startswith("multipart"):  # with no boundary
        text = decode_as(content, part.get_content_charset())
        return read_html(text).text if kind == "text/html" else text
    return read(_header(part.get_filename() or f"attachment.{part.get_content_subtype()}"), content)


def _attached(message: File, reader: Reader, name: str, content: bytes) -> str:
    """Give all the words of an attachment. One that cannot be read does not cost its message."""
    file = File(name, f"{message.label}/{name}", partial(io.BytesIO, content), message.budget)
    form = BY_SUFFIX.get(file.suffix)
    form = "text" if form in ("csv", "json") else form  # every column of a table counts here
    try:
        if form == "excel":
            return workbook_document(name, visible_sheets(file, io.BytesIO(content))).text
        documents = reader(file, form)
        pairs = ((each.title * (each.title not in each.text), each.text) for each in documents)
        return "\n".join(filter(None, chain.from_iterable(pairs)))
    except InputError as error:
        if not isinstance(error, NoText):
            log.warning("Passed over the attachment %s: %s.", file.label, str(error).rstrip("."))
        return ""


def _header(value: object) -> str:
    text = str(value)
    if "=?" in text:
        with suppress(MessageError):
            text = "".join(
                own if isinstance(own, str) else decode_as(own, charset or "raw-unicode-escape")
                for own, charset in decode_header(text)
            )
    return " ".join(text.split())
