import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.methods.cox_lasso import cox_lasso_cv, cox_lasso_path
from tests.cox_lasso.simulated import patients

X, TIME, EVENT = patients(10, 3)
GOOD = {"X": X, "time": TIME, "event": EVENT}


@pytest.mark.parametrize("function", [cox_lasso_path, cox_lasso_cv])
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("X", X[:, 0], "has shape"),
        ("X", X[:1], "has shape"),
        ("X", X[:, :0], "has shape"),
        ("X", X * [1, np.inf, 1], "has missing or infinite values in columns '1'"),
        ("X", X * 1e200, "has values too large"),
        ("X", X * 1j, "is not numeric"),
        ("X", [[1, 2], [3]], "is not numeric"),
        ("X", pd.DataFrame(X).assign(stage="II"), "is not numeric"),
        ("X", pd.DataFrame(X).assign(age=pd.array([None] * 10, "Int64")), "has missing .* 'age'"),
        ("time", TIME[1:], "has shape"),
        ("time", -TIME, "is missing, infinite or negative"),
        ("time", np.append(TIME[1:], np.nan), "is missing.* '9'"),
        ("time", pd.to_timedelta(TIME, "D"), "is not numeric"),
        ("event", EVENT + 1, "holds '2'"),
        ("event", np.zeros(10), "marks no event"),
        ("event", pd.array([None] + [True] * 9, "boolean"), "is missing.* '0'"),
        ("event", ["Dead"] * 10, "is not numeric"),
        ("weights", np.zeros(10), "are positive for fewer than 2"),
        ("weights", -np.ones(10), "is missing, infinite or negative"),
        ("weights", 1, "has shape"),
        ("penalty_factor", [1, 1], "has shape"),
        ("penalty_factor", [1, -1, np.inf], "is missing.* '1', '2'"),
        ("lambdas", [], "has shape"),
        ("lambdas", [0.1, -0.1], "is missing, infinite or negative"),
        ("ties", "Efron", "is 'Efron'. Did you mean 'efron'"),
        ("n_lambdas", 0, "is 0"),
        ("n_lambdas", 2.5, "is 2.5"),
        ("lambda_min_ratio", 1, "is 1"),
        ("lambda_min_ratio", "small", "is 'small'"),
    ],
)
def test_bad_argument_is_named(function, name, value, message):
    with pytest.raises(InputError, match=f"^{name} {message}"):
        function(**GOOD | {name: value})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "number of folds is 1"),
        ({"folds": 11}, "number of folds is 11"),
        ({"folds": "all"}, "folds is 'all'"),
        ({"folds": 2.5}, "folds is 2.5"),
        ({"folds": [0, 1]}, "folds is not one label for each of the 10"),
        ({"folds": [0, 1] * 4 + [1, np.nan]}, "folds is not one label"),
        ({"folds": [3] * 10}, "in one fold"),
        ({"folds": 2, "strata": [0, 1]}, "strata is not one label"),
        ({"folds": 2, "strata": ["a", None] * 5}, "strata is not one label"),
        ({"folds": 2, "seed": -1}, "seed is -1"),
    ],
)
def test_bad_folds_are_named(options, message):
    with pytest.raises(InputError, match=message):
        cox_lasso_cv(**GOOD, **options)


def test_all_problems_come_at_once():
    with pytest.raises(InputError) as caught:
        cox_lasso_path(X * np.nan, -TIME, EVENT * 2, ties="exact")
    assert [problem.cause.split()[0] for problem in caught.value.problems] == ["X", "time", "event", "ties"]
