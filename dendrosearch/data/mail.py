"""Mail and news messages, whose headers say who and when but not what."""

import email
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message

from dendrosearch.data.documents import Document
from dendrosearch.data.files import decode

_HEADER = r"[!-9;-~]+:.*\n(?:[ \t].*\n)*"
_START = re.compile(rf"(?:From \S.*\n)?(?:{_HEADER})+(?:\n|\Z)")
_MBOX_SEPARATOR = re.compile(rf"^From \S+ .*\d\d:\d\d.*\n(?={_HEADER})", re.MULTILINE)
_MIME = re.compile(r"^content-(type: *multipart|transfer-encoding: *[bq])", re.I | re.M)


def is_mail(text: str) -> bool:
    headers = _START.match(text)
    lines = f"\n{headers[0]}".lower() if headers else ""
    return "\nfrom:" in lines and "\nsubject:" in lines


def mail_documents(name: str, text: str) -> Iterator[Document]:
    """A file's message, or each of an mbox file's. Headers other than the subject become fields."""
    messages = _MBOX_SEPARATOR.split(text)[1:] if _MBOX_SEPARATOR.match(text) else [text]
    for number, message in enumerate(messages, 1):
        head, _, body = message.partition("\n\n")
        if _MIME.search(head):
            body = _plain_parts(email.message_from_string(message)) or body
        fields = {
            key.lower(): _header(value) for key, value in email.message_from_string(head).items()
        }
        key = name if len(messages) == 1 else f"{name}:{number}"
        yield Document(key, fields.pop("subject", ""), body, fields)


def _plain_parts(message: Message) -> str:
    texts = []
    for part in message.walk():
        if part.get_content_type() == "text/plain":
            # Decoding a part that has no transfer encoding would damage the text it already is.
            is_encoded = part.get("content-transfer-encoding", "").lower()[:1] in ("b", "q")
            content = part.get_payload(decode=True) if is_encoded else part.get_payload()
            charset = part.get_content_charset()
            texts.append(decode(content, charset) if isinstance(content, bytes) else str(content))
    return "\n".join(texts)


def _header(value: object) -> str:
    text = str(value)
    if "=?" in text:
        with suppress(MessageError, LookupError, UnicodeError):
            text = str(make_header(decode_header(text)))
    return " ".join(text.split())
