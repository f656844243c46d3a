"""Mail and news messages, whose headers say who and when but not what."""

import email
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from email.utils import parsedate_to_datetime
from itertools import chain, islice

from dendrosearch.data.documents import Document
from dendrosearch.data.formats.extras import parsing
from dendrosearch.data.formats.markup import read_html
from dendrosearch.data.text import decode, split_before, whole_text

_HEADER = r"[!-9;-~]+:.*\n(?:[ \t].*\n)*"
_START = re.compile(rf"(?:From \S.*\n)?(?:{_HEADER})+(?:\n|\Z)")
_MBOX_SEPARATOR = re.compile(r"^From \S+ .*\d\d:\d\d.*\n(?=[!-9;-~]+:|\Z)", re.MULTILINE)
_MIME = re.compile(r"^content-(type: *(multipart|text/html)|transfer-encoding: *[bq])", re.I | re.M)


def is_mail(text: str) -> bool:
    headers = _START.match(text)
    lines = f"\n{headers[0]}".lower() if headers else ""
    return "\nfrom:" in lines and "\nsubject:" in lines


def mail_documents(name: str, chunks: Iterator[str]) -> Iterator[Document]:
    """A file's message, or each of an mbox file's. Headers other than the subject become fields."""
    head = next(chunks, "")
    if not _MBOX_SEPARATOR.match(head):
        yield _message(name, whole_text(chain([head], chunks)))
        return
    messages = islice(split_before(_MBOX_SEPARATOR, chain([head], chunks)), 1, None)
    for number, message in enumerate(messages, 1):
        yield _message(f"{name}:{number}", message.partition("\n")[2])


def _message(key: str, message: str) -> Document:
    head, _, body = message.partition("\n\n")
    if _MIME.search(head):
        with parsing("mail message"):
            body = _text_parts(email.message_from_string(message))
    fields = {
        name.lower(): _header(value) for name, value in email.message_from_string(head).items()
    }
    with suppress(KeyError, ValueError, OverflowError):
        fields["date"] = parsedate_to_datetime(fields["date"]).isoformat()
    return Document(key, fields.pop("subject", ""), body, fields)


def _text_parts(message: Message) -> str:
    """The plain text or, if it has none, the words of its HTML."""
    texts = defaultdict(list)
    for part in message.walk():
        if (kind := part.get_content_type()) in ("text/plain", "text/html"):
            # Decoding a part that has no transfer encoding would damage the text it already is.
            is_encoded = part.get("content-transfer-encoding", "").lower()[:1] in ("b", "q")
            content = part.get_payload(decode=True) if is_encoded else part.get_payload()
            charset = part.get_content_charset()
            texts[kind].append(
                decode(content, charset) if isinstance(content, bytes) else str(content)
            )
        elif part is message and kind.startswith("multipart") and not part.is_multipart():
            return str(part.get_payload())  # its boundary is missing
    return "\n".join(texts["text/plain"] or (read_html(page).text for page in texts["text/html"]))


def _header(value: object) -> str:
    text = str(value)
    if "=?" in text:
        with suppress(MessageError, LookupError, UnicodeError):
            text = str(make_header(decode_header(text)))
    return " ".join(text.split())
