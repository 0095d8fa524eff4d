"""The trusted certificates. Loading them takes as long as dozens of calls do, so all clients share them."""

import os
import ssl
from functools import lru_cache

import httpx2


def tls_context(*, trust_env: bool = True) -> ssl.SSLContext:
    return _load(trust_env, (os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")))


@lru_cache(maxsize=2)
def _load(trust_env: bool, cache_key: object) -> ssl.SSLContext:
    """`cache_key` has the variables that httpx2 reads, because a program may set them between two runs."""
    return httpx2.create_ssl_context(trust_env=trust_env)
