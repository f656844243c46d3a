"""Mail and news messages, whose headers say who and when but not what."""

import email
import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message

from dendrosearch.data.files import decode

_HEADERS = re.compile(r"(?:From \S.*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+(?:\n|\Z)")
_KEPT = ("from", "to", "cc", "date", "newsgroups", "organization")
_MIME = re.compile(r"^content-(type: *multipart|transfer-encoding: *[bq])", re.I | re.M)


def is_mail(text: str) -> bool:
    headers = _HEADERS.match(text)
    lines = f"\n{headers[0]}".lower() if headers else ""
    return "\nfrom:" in lines and "\nsubject:" in lines


def parse_mail(text: str) -> tuple[str, str, dict[str, str]]:
    """The subject, the body and the headers that are worth keeping."""
    head, _, body = text.partition("\n\n")
    headers = email.message_from_string(head)
    if _MIME.search(head):
        body = _plain_parts(email.message_from_string(text)) or body
    fields = {name: _header(headers[name]) for name in _KEPT if name in headers}
    return _header(headers["subject"] or ""), body, fields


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


def _header(value: str) -> str:
    value = str(value)
    if "=?" in value:
        with suppress(HeaderParseError, LookupError, UnicodeError):
            value = str(make_header(decode_header(value)))
    return " ".join(value.split())
