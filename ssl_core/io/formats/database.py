"""The result of a query, through SQLAlchemy. Nothing is written, and no message holds the password."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
lazy import sqlite3

import numpy as np
import pyarrow as pa
lazy import sqlalchemy

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats.objects import as_column
from ssl_core.io.names import column_names
from ssl_core.io.table import Block, Format, Source

BLOCK_ROWS = 20_000
CAN_FORBID_WRITING = ("postgresql", "mysql", "mariadb", "oracle")
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+]+://)((?P<user>[^:/]*):(?P<password>.*)@)?(?P<place>[^?]*)(?P<query>.*)", re.DOTALL
)
_SECRET_OPTION = re.compile(r"(?i)(?:pass\w*|pwd|token|secret)=([^&;]+)")
_NOT_CODE = re.compile(r"""(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""")


def is_url(data: object) -> bool:
    return isinstance(data, str) and bool(_URL.match(data))


def public_name(url: str) -> str:
    """The database and where it is, with no user, password or options."""
    parts = _URL.match(url)
    assert parts
    is_unclear = parts["password"] and "?" in parts["password"]  # the @ may be in an option, and this in a secret
    return parts["scheme"] + ("..." if is_unclear else parts["place"])


def open_database(url: str, query: str | None) -> Source:
    code = _NOT_CODE.sub(" ", query or "").strip().rstrip("; \t\r\n")
    if query is None or not re.match(r"(?i)[(\s]*(select|with|values|table)\b", code) or ";" in code:
        raise InputError('Give one query that only reads, such as --query "SELECT * FROM samples".')
    headings: dict[str, str] = {}
    try:
        blocks = list(_fetch(url, query, headings))
        return Source(lambda: iter(blocks), [], headings, ".", format=Format.DATABASE)
    except ImportError as error:
        fault = f"Its driver is not installed ({error.name}). For PostgreSQL, install the postgres extra."
    except sqlalchemy.exc.NoSuchModuleError:
        fault = "It is no database that SQLAlchemy knows. If it is a file, download it first."
    except Exception as error:  # each driver has errors of its own
        fault = _without_secrets(str(getattr(error, "orig", None) or error).strip(), url)
    raise InputError(fault)  # not chained, since the driver's own error may quote the URL


def _fetch(url: str, query: str, headings: dict[str, str]) -> Iterator[Block]:
    engine = _engine(url)
    with engine.connect() as connection:  # it is never committed
        if engine.dialect.name in CAN_FORBID_WRITING:
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(query)
        headings |= zip(column_names(result.keys()), result.keys(), strict=True)
        n_rows = 0
        for rows in result.partitions(BLOCK_ROWS):
            limits.check_shape(n_rows + len(rows), len(headings))
            columns = [as_column(values) for values in zip(*rows, strict=True)]
            yield Block(pa.table(columns, list(headings)), n_rows + 1 + np.arange(len(rows)))
            n_rows += len(rows)


def _engine(url: str) -> sqlalchemy.Engine:
    address = sqlalchemy.make_url(re.sub("^postgres://", "postgresql://", url))
    if "@" in (address.host or ""):
        raise InputError("Write an @ in the password as %40.")
    if address.get_backend_name() != "sqlite":
        return sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    file = Path((address.database or "").removeprefix("file:")).expanduser().resolve()
    if not file.is_file():
        raise InputError(f"There is no file {file}. An absolute path takes four slashes: sqlite:////data/lab.db.")
    return sqlalchemy.create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True),
        poolclass=sqlalchemy.NullPool,
    )


def _without_secrets(message: str, url: str) -> str:
    """Parts of a password count too, since one that holds an @ or a slash may be taken for a host or a port."""
    parts = _URL.match(url)
    assert parts
    secrets = [parts["password"] or "", *_SECRET_OPTION.findall(unquote(url)), *_SECRET_OPTION.findall(url)]
    secrets += [piece for secret in secrets for piece in (unquote(secret), *re.split("[@:/?]", secret))]
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", message)
    return message
