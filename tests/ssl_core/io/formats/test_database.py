import os
import traceback
import uuid

import pandas as pd
import pytest
import sqlalchemy

from ssl_core.errors import InputError
from ssl_core.io.formats.database import public_name
from ssl_core.io.options import ReadOptions
from ssl_core.io.sources import open_data

POSTGRES = os.environ.get("FEWLABEL_TEST_POSTGRES")
needs_postgres = pytest.mark.skipif(not POSTGRES, reason="FEWLABEL_TEST_POSTGRES names no server")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=needs_postgres)])
def database(request, tmp_path):
    """A URL, and the name of a table there."""
    url, name = POSTGRES if request.param == "postgres" else f"sqlite:///{tmp_path}/a lab.db", f"t{uuid.uuid4().hex}"
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE TABLE {name} (id text, mass numeric, day date, y float)")
        connection.exec_driver_sql(
            f"INSERT INTO {name} VALUES ('007', 1.234, '2024-01-31', 2.5), ('a:b;', 7, NULL, NULL)"
        )
        yield url, name
        assert connection.exec_driver_sql(f"SELECT count(*) FROM {name}").scalar() == 2
        connection.exec_driver_sql(f"DROP TABLE {name}")


def query(url, sql):
    return open_data(url, ReadOptions(), query=sql)


def test_a_query_gives_a_table(database, as_lists):
    url, name = database
    table = query(url, f"-- all\nSELECT *, y FROM {name} WHERE id LIKE '%0%' OR id = 'a:b;' ORDER BY id;")
    day = pd.Timestamp("2024-01-31")
    y = [2.5, None]
    assert as_lists(table.frame) == {"id": ["007", "a:b;"], "mass": [1.234, 7], "day": [day, None], "y": y, "y_2": y}
    assert "team" not in table.name
    assert (sqlalchemy.make_url(url).password or "password") not in repr(table)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM {}",
        "SELECT 1; COMMIT; DELETE FROM {}",
        "SELECT $$'$$; COMMIT; DELETE FROM {}; SELECT $$'$$",
        "WITH gone AS (DELETE FROM {} RETURNING *) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM {} RETURNING *",
        None,
    ],
)
def test_a_query_cannot_write(database, sql):
    with pytest.raises(InputError):
        query(database[0], sql and sql.format(database[1]))


def test_a_mistake_in_the_query_is_the_databases_to_explain(database):
    with pytest.raises(InputError, match="wieght"):
        query(database[0], f"SELECT wieght FROM {database[1]}")
    with pytest.raises(InputError, match="no rows"):
        query(database[0], f"SELECT * FROM {database[1]} WHERE y > 9")


def test_an_absent_file_is_not_made(tmp_path):
    with pytest.raises(InputError, match="no file"):
        query(f"sqlite:///{tmp_path}/lab.db", "SELECT 1")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "address",
    [
        "nosuchkind://team:{}@{}/db",
        "postgresql+pg8000://team:{}@{}/db",
        "postgresql://team:x@{}@{}/db",
        "postgresql://team:{}@{}x/db",
        pytest.param("postgres://team:{}@{}/db", marks=needs_postgres),
        pytest.param("postgresql://team@{1}/db?password={0}", marks=needs_postgres),
    ],
)
def test_no_error_holds_the_password(address):
    secret, server = uuid.uuid4().hex, sqlalchemy.make_url(POSTGRES or "postgresql://127.0.0.1:1")
    url = address.format(secret, f"{server.host}:{server.port}")
    with pytest.raises(InputError) as raised:
        query(url, "SELECT 1")
    assert secret not in "".join(traceback.format_exception(raised.value)) + public_name(url)
    assert secret not in repr(raised.value.__context__) + repr(raised.value.__context__.__context__)
