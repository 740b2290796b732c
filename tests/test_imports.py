"""Imports run one way."""

import ast
from graphlib import TopologicalSorter

import pytest
from projects import ROOT

MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): file
    for package in ("ssl_core", "flows")
    for file in (ROOT / package).rglob("*.py")
}
LEARNERS = ["ssl_core.ensemble", "ssl_core.regression", "ssl_core.classification"]
FORBIDDEN = {
    "ssl_core": ["flows", "prefect", "mlflow"],
    "ssl_core.utils": ["ssl_core.io", "ssl_core.preprocessing", "ssl_core.models", "ssl_core.loop", *LEARNERS],
    "ssl_core.io": ["ssl_core.preprocessing", "ssl_core.loop", "ssl_core.base", "ssl_core.evaluation", *LEARNERS],
    "ssl_core.preprocessing": ["ssl_core.base", "ssl_core.evaluation", *LEARNERS],
    "ssl_core.models": ["ssl_core.io", "ssl_core.evaluation", *LEARNERS],
    **{package: ["ssl_core.io", "ssl_core.estimators", "ssl_core.report"] for package in LEARNERS},
    "flows": ["ssl_core.models", *LEARNERS],
    "flows.stores": ["flows.pipeline", "flows.teams", "flows.commands", "flows.study", "flows.dashboard"],
    "ssl_core.report": ["ssl_core.models", *LEARNERS],
    "flows.pipeline": ["flows.teams", "flows.commands", "flows.study", "flows.dashboard"],
    "flows.teams": ["flows.commands", "flows.dashboard"],
}


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def is_within(name, package):
    return f"{name}.".startswith(f"{package}.")


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_package_imports_nothing_that_comes_after_it(package):
    files = {name: file for name, file in MODULES.items() if is_within(name, package)}
    assert files
    assert not [
        (name, imported)
        for name, file in files.items()
        for imported in imports_of(file)
        if any(is_within(imported, later) for later in FORBIDDEN[package])
    ]


def test_no_modules_import_each_other():
    graph = {name: MODULES.keys() & imports_of(file) for name, file in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)
