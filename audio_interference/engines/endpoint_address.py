"""Where an endpoint is, and what in that must never be shown."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote_plus, urlsplit

from audio_interference.terminal.errors import shorten

OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"
_SHORTEST_QUERY_SECRET = 4  # hiding the 1 of ?v=1 would garble messages
_LONGEST_DUMMY_KEY = 12


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    key: str = field(repr=False)
    key_variable: str

    @property
    def name(self) -> str:
        """Without credentials or query, and without the port, which may change when a local server restarts."""
        parts = urlsplit(self.url)
        return ("localhost" if parts.hostname in ("127.0.0.1", "::1") else str(parts.hostname)) + parts.path.rstrip("/")

    @property
    def url_without_query(self) -> str:
        return urlsplit(self.url)._replace(query="", fragment="").geturl()

    @property
    def query(self) -> str:
        return urlsplit(self.url).query

    def safe_message(self, text: str) -> str:
        """Servers quote the key and the URL in their complaints, whole or masked."""
        for secret in self._secrets():
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", text)
        return shorten(re.sub(r"\bsk-[\w*.-]+", "***", self.safe_response(text)[:4000]), 400)

    def safe_response(self, text: str) -> str:
        """Short secrets stay, since a dummy key may be a word of the answer."""
        for secret in self._secrets():
            if len(secret) > _LONGEST_DUMMY_KEY:
                text = text.replace(secret, "***")
        return text

    def _secrets(self) -> list[str]:
        """Longest first, since one may hold another."""
        parts = urlsplit(self.url)
        written = [pair.partition("=")[2] for pair in parts.query.split("&")]
        values = [value for value in (*written, *map(unquote_plus, written)) if len(value) >= _SHORTEST_QUERY_SECRET]
        secrets = [secret for secret in (self.key, parts.password, parts.query, *values) if secret]
        return sorted(secrets, key=len, reverse=True)
