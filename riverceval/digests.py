"""Short digests of texts. Recordings, baselines and labels store them, so their recipe must stay."""

import re
from collections.abc import Iterable


def digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def digest_of_pieces(pieces: Iterable[str]) -> str:
    """That of the text which they make up, without holding all of it."""
    import hashlib

    whole = hashlib.sha256()
    for piece in pieces:
        whole.update(piece.encode(errors="surrogatepass"))
    return whole.hexdigest()[:16]


def slug(name: str) -> str:
    """A readable file name that is safe everywhere, and that only `name` gives."""
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:48].strip('-')}-{digest(name)[:8]}".lstrip("-")
