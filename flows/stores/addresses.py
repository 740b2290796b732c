"""Servers' addresses: keep their credentials out of sight, and fail early if nobody answers."""

import json
import os
import re
import socket
from urllib.parse import parse_qs, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from ssl_core.errors import InputError

CONNECT_TIMEOUT_SECONDS = 10
USUAL_PORTS = {"http": 80, "https": 443, "postgresql": 5432}
DATABASES = "FEWLABEL_DATABASE_URLS"
_PASSWORD = re.compile(r"(://[^:/]*):.*@", re.DOTALL)
_USER_INFO = re.compile(r"(?<=://)[^/\s]*@")
_SECRET_QUERY = re.compile(r"(?i)(password|passwd|pwd|token|secret|sig|signature)=[^&\s'\"]*")


def without_credentials(text: str) -> str:
    """`text` with the user, password and tokens removed from every address in it."""
    return _SECRET_QUERY.sub(r"\1=hidden", _USER_INFO.sub("", text))


def hide_password(source: str) -> str:
    """A database's URL without its secrets, which this process and its children alone can get back."""
    if not is_url(source):
        return source
    address, _, query = _PASSWORD.sub(r"\1@", source).partition("?")
    plain = [pair for pair in query.split("&") if pair and not _SECRET_QUERY.search(unquote(pair))]
    if (public := address + f"?{'&'.join(plain)}" * bool(plain)) != source:
        os.environ[DATABASES] = json.dumps(json.loads(os.environ.get(DATABASES, "{}")) | {public: source})
    return public


def with_password(source: str) -> str:
    return json.loads(os.environ.get(DATABASES, "{}")).get(source, source)


def is_url(source: str) -> bool:
    return re.match(r"[\w+]{2,}://", source) is not None


def move_credentials_to_environment(uri: str) -> str:
    """The URI without its password, which the client then finds in a variable.

    Libraries quote URIs in their errors and logs, and they cannot quote what they were never given.
    """
    parts = urlsplit(uri)
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    host = parts.netloc.rpartition("@")[2]
    if parts.scheme in ("http", "https") and user:
        os.environ.update(MLFLOW_TRACKING_USERNAME=user, MLFLOW_TRACKING_PASSWORD=password)
        return parts._replace(netloc=host).geturl()
    if parts.scheme.startswith("postgresql") and password and "password" not in parse_qs(parts.query):
        os.environ["PGPASSWORD"] = password
        return parts._replace(netloc=f"{parts.username}@{host}").geturl()
    return uri


def require_reachable(name: str, url: str, fix: str) -> None:
    """The clients retry for minutes, which suits an outage in mid-run but not a mistyped address."""
    parts = urlsplit(url)
    scheme = parts.scheme.partition("+")[0]
    through_proxy = scheme in getproxies() and not proxy_bypass(parts.hostname or "")
    if scheme not in USUAL_PORTS or through_proxy or (scheme == "postgresql" and not parts.hostname):
        return
    try:
        socket.create_connection((parts.hostname, parts.port or USUAL_PORTS[scheme]), CONNECT_TIMEOUT_SECONDS).close()
    except (OSError, ValueError) as error:
        if "@" in parts.path + parts.query + parts.fragment:  # the address and the error may both quote a password
            raise InputError(
                f"The {name} server does not answer. In a password, write / as %2F, ? as %3F and # as %23. {fix}"
            ) from None
        raise InputError(f"The {name} server at {without_credentials(url)} does not answer ({error}). {fix}") from None
