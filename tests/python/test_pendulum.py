"""Checks examples/python against known parameters and central differences."""

import unittest

import fit
import jax
import jax.numpy as jnp
import numpy as np
import pendulum

TRUTH = [1.2, 0.3, 0.7]


def differences(f, x):
    return np.array([(f(x + 1e-6 * e) - f(x - 1e-6 * e)) / 2e-6 for e in np.eye(len(x))])


class Pendulum(unittest.TestCase):
    def test_scipy_recovers_the_parameters(self):
        np.testing.assert_allclose(fit.fit(pendulum.swing(TRUTH, fit.READINGS)), TRUTH, atol=1e-7)

    def test_jax_differentiates_through_the_simulation(self):
        x = jnp.array(TRUTH)
        np.testing.assert_allclose(jax.grad(fit.mean_height)(x), differences(fit.mean_height, x), rtol=1e-6)

    def test_each_pullback_starts_afresh(self):
        x = jnp.array([1.0, 0.0, 0.0])
        _, pull_back = jax.vjp(fit.swing, x)
        fit.swing(jnp.array(TRUTH))
        rows = [pull_back(seed)[0] for seed in jnp.eye(fit.READINGS)]
        np.testing.assert_allclose(np.array(rows).T, differences(fit.swing, x), atol=1e-7)

    def test_no_readings(self):
        self.assertEqual(pendulum.misfit_and_gradient(TRUTH, []), (0, [0, 0, 0]))

    def test_seeds_of_the_wrong_length_raise(self):
        with self.assertRaises(pendulum.Error):
            pendulum.RecordedSwing(TRUTH, 3).pull_back([1.0])


if __name__ == "__main__":
    unittest.main()
