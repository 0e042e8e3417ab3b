"""Fits a pendulum with SciPy, and makes its C++ simulation a differentiable function of JAX."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pendulum
from scipy.optimize import minimize

jax.config.update("jax_enable_x64", True)

READINGS = 30


@dataclass(frozen=True)
class Saved:
    """What the forward pass keeps. It holds no array, so JAX passes it on untouched."""

    call: pendulum.RecordedSwing


def plain_swing(parameters: jax.Array) -> jax.Array:
    return jnp.array(pendulum.swing(np.asarray(parameters), READINGS))


def forward(parameters: jax.Array) -> tuple[jax.Array, Saved]:
    call = pendulum.RecordedSwing(np.asarray(parameters), READINGS)
    return jnp.array(call.angles), Saved(call)


def backward(saved: Saved, seeds: jax.Array) -> tuple[jax.Array]:
    return (jnp.array(saved.call.pull_back(np.asarray(seeds))),)


jax.tree_util.register_static(Saved)
swing = jax.custom_vjp(plain_swing)
swing.defvjp(forward, backward)


def fit(observed: list[float]) -> list[float]:
    """Returns the length, the damping and the first angle that explain the observed angles best."""
    result = minimize(pendulum.misfit_and_gradient, [1.0, 0.0, 0.5], args=(observed,), jac=True, tol=1e-10)
    return [float(parameter) for parameter in result.x]


def mean_height(parameters: jax.Array) -> jax.Array:
    """Uses the length both in JAX and in C++."""
    return jnp.mean(parameters[0] * (1 - jnp.cos(swing(parameters))))


if __name__ == "__main__":
    fitted = fit(pendulum.swing([1.2, 0.3, 0.7], READINGS))
    print("length, damping and first angle:", np.round(fitted, 6))
    print("gradient of the mean height:", np.round(jax.grad(mean_height)(jnp.array(fitted)), 6))
