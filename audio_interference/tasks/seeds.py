"""Ids and random choices that depend on content alone, never on order or batching."""

import hashlib
from collections.abc import Sequence


def derive_seed(seed: int, *names: str | int) -> int:
    """A 63-bit seed for one purpose. Saved runs depend on these values: they must never change."""
    text = "\0".join(map(str, (seed, *names)))
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8]) >> 1


def digest(parts: Sequence[str]) -> str:
    return digest_of_bytes("\0".join(parts).encode(errors="surrogatepass"))


def digest_of_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
