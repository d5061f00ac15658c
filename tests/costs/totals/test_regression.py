"""The parts of the regression, each against dense algebra or finite differences."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from cost_worlds import TOWN, rides, slow_centre
from scipy import sparse

import wayshift as ws
from wayshift.costs.model import CostModel
from wayshift.costs.totals.design import Design
from wayshift.costs.totals.fit import Noise
from wayshift.costs.totals.learning import Learner
from wayshift.costs.totals.regression import Regression
from wayshift.costs.totals.rows import Totals
from wayshift.costs.totals.samples import Clock
from wayshift.costs.totals.solving import product
from wayshift.costs.totals.terms import tents
from wayshift.costs.weekly import flat


def test_a_step_is_dense_gaussian_conditioning():
    rng = np.random.default_rng(0)
    jacobian = ((rng.random((80, 20)) < 0.2) * rng.uniform(0.5, 2, (80, 20))).astype(np.float32)
    phi = rng.normal(size=(20, 30)).astype(np.float32) / 5
    weight, variance = rng.uniform(2, 20, 80), rng.uniform(0.01, 0.5, 30)
    now, miss = rng.normal(0, 0.1, 30), rng.normal(size=80)
    basis = SimpleNamespace(tables=lambda x: phi @ x, transposed=lambda x: phi.T @ x)
    regression = Regression(sparse.csr_array(jacobian), basis, weight, variance)
    steps = [regression.solve(now, miss, None, seed) for seed in range(300)]
    design = jacobian @ phi
    covariance = np.linalg.inv(design.T * weight @ design + np.diag(1 / variance))
    mean = covariance @ design.T @ (weight * (miss + design @ now))
    assert now + steps[0].step == pytest.approx(mean, abs=0.03 * np.abs(mean).max())
    errors = np.hstack([step.errors for step in steps])
    assert errors.var(axis=1) == pytest.approx(np.diag(covariance), rel=0.15)
    assert np.mean([step.determined.sum() for step in steps]) == pytest.approx(
        30 - np.sum(np.diag(covariance) / variance), 0.03
    )


@pytest.mark.parametrize("columns", [1, 8])
def test_sparse_products_are_the_dense_ones(columns):
    rng = np.random.default_rng(0)
    dense = ((rng.random((50, 30)) < 0.2) * rng.normal(size=(50, 30))).astype(np.float32)
    for transposed, matrix in ((False, dense), (True, dense.T)):
        x = np.asfortranarray(rng.normal(size=(matrix.shape[1], columns)), np.float32)
        found = product(sparse.csr_array(dense), x, transposed)
        assert found == pytest.approx(matrix @ x, abs=1e-5)


def test_tents_interpolate_and_wrap():
    points = np.array([[0.25], [1.0], [2.5]])
    assert tents(points, period=3) @ np.array([1.0, 5, 3]) == pytest.approx([2, 5, 2])
    plane = np.random.default_rng(0).uniform(0, 3, (200, 2))
    basis, values = tents(plane).toarray(), plane @ (2, -1)
    assert basis @ np.linalg.lstsq(basis, values)[0] == pytest.approx(values, abs=1e-4)


def test_the_noise_is_split_between_edges_and_trips():
    rng = np.random.default_rng(0)
    edges = rng.integers(1, 30, 20_000)
    miss = rng.normal(0, np.sqrt(np.log1p(0.2 / edges + 0.02)))
    found = Noise().refitted(miss, 1 / edges, 0.0)
    assert (found.own, found.common) == pytest.approx((0.2, 0.02), rel=0.1)


@pytest.fixture(scope="module")
def fit():
    rows = rides(np.random.default_rng(0), slow_centre(), 800)
    rows = rows.with_columns(distance_m=pl.col("duration_s") * 8)
    totals = Totals.of(None, ws.TripLog(TOWN, rows).record(None).ends, TOWN.usable)
    clock = Clock(flat(len(TOWN.costs)), 24, 1.0, True)
    learner = Learner(CostModel.of_map(TOWN).known(), totals, clock)
    assert learner.learn() and len(learner.builder.cuts)
    return learner.fit


def test_the_jacobian_is_that_of_finite_differences(fit):
    sample, basis = fit.sample, fit.basis
    design = Design(sample.legs, basis.places(sample.window, sample.hour), sample.ends, basis.size)
    step = 1e-4 * np.random.default_rng(0).normal(size=basis.size)
    moved = design.at(fit.tables + step).log_mean - design.at(fit.tables - step).log_mean
    assert design.at(fit.tables).jacobian @ step == pytest.approx(moved / 2, abs=1e-8)


def test_the_basis_has_its_own_transpose(fit):
    rng, basis = np.random.default_rng(0), fit.basis
    x, y = (rng.normal(size=(n, 2)).astype(np.float32) for n in (len(basis.active), basis.size))
    assert y.T @ basis.tables(x) == pytest.approx(basis.transposed(y).T @ x, rel=1e-3, abs=0.02)
