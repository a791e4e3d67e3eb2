"""Keeping keys and tokens out of everything that is written or printed."""

import base64
import functools
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote_plus, urlsplit

MASK = "***"
_SHORTEST = 4  # hiding the 1 of ?v=1 would garble messages
_SECRET_NAME = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private|auth)_?keys?|credentials?|authori[sz]ation"
    r"|cookies?|(?:^|_)(?:key|auth|pwd|jwt|bearer|sig|signature|secrets|(?:access|api|auth)_tokens))(?:_?(?:value|\d+))?$"
)
_SPECIAL_TOKEN = re.compile(r"<.*>|\[.*\]")  # the value of a name such as EOS_TOKEN
_ASSIGNMENT = re.compile(r"([\w-]+)=([^&\s]+)")
_SECRET_SHAPE = re.compile(r"\b(?:(?:Bearer|Basic) (?=\S*[\d=_-])[\w.+/=~-]{8,}|sk-[\w*.-]{8,}|hf_[A-Za-z\d]{30,})")
_URL = re.compile(r"\w+://\S+")

_known: set[str] = set()


def remember(*secrets: str) -> None:
    for secret in secrets:
        if len(secret) >= _SHORTEST and secret != MASK and not _SPECIAL_TOKEN.fullmatch(secret):
            _known.update(_spellings(secret))
    _longest_first.cache_clear()


def _spellings(secret: str) -> set[str]:
    """As a server or a library may quote it."""
    raw = secret.encode(errors="replace")
    escaped = json.dumps(secret)[1:-1]
    return {
        secret,
        escaped,
        escaped.replace("/", r"\/"),
        repr(secret)[1:-1],
        quote(raw),
        quote(raw, ""),
        quote_plus(raw),
    }


@functools.cache
def _longest_first() -> list[str]:
    """One may hold another. The environment has those of the libraries and of a user's own code."""
    of_environment = {
        spelling
        for name, value in os.environ.items()
        if is_secret_name(name) and _is_unmistakable(value.strip()) and not Path(value).is_absolute()
        if not _SPECIAL_TOKEN.fullmatch(value)
        for spelling in _spellings(value.strip())
    }
    return sorted(_known | of_environment, key=len, reverse=True)


def _is_unmistakable(secret: str) -> bool:
    """A dummy key, such as EMPTY or 1234, may also be a word of an answer."""
    return len(secret) > 12 or (len(secret) >= 8 and not secret.isalpha() and not secret.isdigit())


def hide(text: str) -> str:
    """For any text, a model's answer included."""
    for secret in _longest_first():
        if secret in text and _is_unmistakable(secret):
            text = text.replace(secret, MASK)
    return text


def hide_in_complaint(text: str) -> str:
    """A server's complaint is no answer, so short secrets can go too, and what only looks like one."""
    text = hide(text)
    for secret in _longest_first():
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", MASK, text)
    return _SECRET_SHAPE.sub(MASK, text)


def hide_within(value: Any) -> Any:
    """In every string of a JSON value."""
    if isinstance(value, dict):
        return {key: hide_within(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(hide_within, value))
    return hide(value) if isinstance(value, str) else value


def is_secret_name(name: object) -> bool:
    """In any spelling: api_key, X-Api-Key, accessToken."""
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])|[-. ]", "_", str(name)).lower()
    return bool(_SECRET_NAME.search(words))


def remember_url(url: str) -> None:
    """Its password, and its whole query, since any name there may stand for a key."""
    parts = urlsplit(url)
    values = [pair.partition("=")[2] for pair in parts.query.split("&")]
    remember(parts.query, *values, *map(unquote_plus, values))
    if parts.password:
        login = f"{parts.username}:{unquote_plus(parts.password)}"
        remember(parts.password, unquote_plus(parts.password), base64.b64encode(login.encode()).decode())


def remember_header(value: str) -> None:
    """Whole, and without a name or a scheme in front."""
    remember(value, value.partition(":")[2].strip(), value.rpartition(" ")[2])


def without_secrets(value: Any) -> Any:
    """Free-form arguments as a record may hold them. What is left out is remembered, to be hidden everywhere."""
    if isinstance(value, str):
        return _ASSIGNMENT.sub(_masked_if_secret, _URL.sub(_bare_url, _SECRET_SHAPE.sub(_masked, value)))
    if isinstance(value, list | tuple):
        if len(value) == 2 and isinstance(value[0], str) and is_secret_name(value[0]):  # [name, value]
            return [value[0], _forget(value[1])]
        return list(map(without_secrets, value))
    if not isinstance(value, Mapping):
        return value
    names_a_secret = any(is_secret_name(value.get(label, "")) for label in ("name", "key", "type"))
    kept = {}
    for name, item in value.items():
        if is_secret_name(name):
            _forget(item)
        elif _are_headers(name, item) or (names_a_secret and name == "value"):
            kept[name] = _names_only(item)
        else:
            kept[name] = without_secrets(item)
    return kept


def _are_headers(name: object, value: Any) -> bool:
    """Unlike a prompt's system_header, which is a setting."""
    lowered = str(name).lower()
    is_one = isinstance(value, Mapping | list) or value == MASK or re.match(r"[\w-]+: ?\S+(?: \S+)?$", str(value))
    return "headers" in lowered or lowered == "header" or ("header" in lowered and bool(is_one))


def _names_only(headers: Any) -> Any:
    _forget(headers)
    return {name: MASK for name in headers if not is_secret_name(name)} if isinstance(headers, Mapping) else MASK


def _forget(value: Any) -> str:
    for text in _strings_in(value):
        remember_header(text)
    return MASK


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings_in(item)
    elif type(value) in (str, int):
        yield str(value)


def _masked(found: re.Match[str]) -> str:
    return _forget(found[0])


def _masked_if_secret(found: re.Match[str]) -> str:
    return f"{found[1]}={_forget(found[2])}" if is_secret_name(found[1]) else found[0]


def _bare_url(found: re.Match[str]) -> str:
    """Without its login, and with its query only if no name there is a secret's."""
    try:
        parts = urlsplit(found[0])
    except ValueError:
        return found[0]
    if not parts.username and not any(is_secret_name(pair.partition("=")[0]) for pair in parts.query.split("&")):
        return found[0]
    remember_url(found[0])
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
