import numpy as np
import pandas as pd
import pytest

from ssl_core import FewLabelRegressor, M5Regressor

rng = np.random.default_rng(0)
CARS = pd.DataFrame({"weight": rng.uniform(900, 2500, 400), "age": rng.uniform(0, 20, 400), "noise": rng.random(400)})
HEAVY = (CARS["weight"] > 1700).to_numpy()
PRICE = np.where(HEAVY, 1400 - 20 * CARS["age"], 0.2 * CARS["weight"] + 9 * CARS["age"])


def test_a_plane_is_pruned_to_one_equation_in_the_users_units():
    model = M5Regressor().fit(CARS, 7 + 0.01 * CARS["weight"] - 2 * CARS["age"])
    assert str(model) == "all rows: LM1 (400 rows)\n\nLM1 = 7 + 0.01 * weight - 2 * age"


def test_two_planes_are_recovered():
    model = M5Regressor(smoothing=0).fit(CARS, PRICE)
    np.testing.assert_allclose(model.predict(CARS), PRICE)
    assert model.export_text().count("LM") == 4
    assert "= 1400 - 20 * age" in model.export_text()


def test_smoothing_blends_each_leaf_with_the_model_above_it():
    design = np.column_stack([np.ones(400), CARS[["weight", "age"]]])
    root = design @ np.linalg.lstsq(design, PRICE)[0]
    n = np.where(HEAVY, HEAVY.sum(), (~HEAVY).sum())
    np.testing.assert_allclose(M5Regressor().fit(CARS, PRICE).predict(CARS), (n * PRICE + 15 * root) / (n + 15))


def test_the_printed_equations_are_the_ones_that_predict():
    model = M5Regressor().fit(CARS, PRICE)
    light, heavy = (line.partition(" = ")[2] for line in str(model).splitlines()[-2:])
    assert model.predict(CARS) == pytest.approx(np.where(HEAVY, CARS.eval(heavy), CARS.eval(light)), abs=0.01)


def test_noise_is_pruned_away():
    noise = np.random.default_rng(1).normal(size=400)
    assert M5Regressor().fit(CARS, noise).predict(CARS).std() < 0.2


def test_the_estimator_describes_categories_by_name():
    table = CARS[["age"]].assign(size=np.where(HEAVY, "large", "small"))
    model = FewLabelRegressor("m5").fit(table, np.where(HEAVY, 500 - 9 * table["age"], 9 * table["age"]))
    assert "not size=" in model.model_.describe(model.features_)["M5 model tree"]
