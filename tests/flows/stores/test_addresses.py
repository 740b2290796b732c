import os
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.stores.addresses import move_credentials_to_environment, require_reachable, without_credentials
from ssl_core.errors import InputError


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_no_password_survives(password):
    text = f"Cannot reach postgresql://ana:{quote(password, safe='')}@db:5432/runs?password={quote(password)}&a=1 today"
    assert without_credentials(text) == "Cannot reach postgresql://db:5432/runs?password=hidden&a=1 today"


@pytest.mark.parametrize(
    ("uri", "bare", "variable"),
    [
        ("https://ana:p%40ss@host/x", "https://host/x", "MLFLOW_TRACKING_PASSWORD"),
        ("postgresql://ana:p%40ss@host/x", "postgresql://ana@host/x", "PGPASSWORD"),
    ],
)
def test_the_client_finds_the_password_in_a_variable(monkeypatch, uri, bare, variable):
    monkeypatch.setattr(os, "environ", {})
    assert move_credentials_to_environment(uri) == bare
    assert os.environ[variable] == "p@ss"


@pytest.mark.parametrize("password", ["Zx9/k2Qp", "Zx9#k2Qp"])
def test_a_password_that_breaks_the_address_is_not_shown(password):
    with pytest.raises(InputError, match="%2F") as refusal:
        require_reachable("MLflow", f"postgresql://ana:{password}@127.0.0.1/runs", "")
    assert "Zx9" not in str(refusal.value)
