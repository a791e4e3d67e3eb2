"""Where an endpoint is, and what in that must never be shown."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from audio_interference.terminal.secrets import remember, remember_header, remember_url

OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    key: str = field(repr=False)
    key_variable: str

    @property
    def name(self) -> str:
        """Without credentials or query, and without the port, which may change when a local server restarts."""
        return self._host + urlsplit(self.url).path.rstrip("/")

    @property
    def url_without_query(self) -> str:
        return urlsplit(self.url)._replace(query="", fragment="").geturl()

    @property
    def query(self) -> str:
        return urlsplit(self.url).query

    @property
    def server(self) -> str:
        """With the port."""
        parts = urlsplit(self.url)
        return f"{self._host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"

    @property
    def _host(self) -> str:
        host = str(urlsplit(self.url).hostname)
        return "localhost" if host in ("127.0.0.1", "::1") else host

    def remember_secrets(self) -> None:
        """Servers quote them in their complaints."""
        remember(self.key)
        remember_url(self.url)
        for header in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
            remember_header(header)
