"""The priors on effects, and the posteriors that they give from sufficient statistics."""

import numpy as np

# Equally likely standard deviations, in standard deviations of the outcome.
COEFFICIENT_SCALES = np.array([0.05, 0.15, 0.45])
FUNCTION_SCALES = np.array([0.015, 0.03, 0.06, 0.12, 0.24, 0.48])


def sum_evidence(evidence: np.ndarray | tuple[float, ...]) -> float:
    """SciPy's `logsumexp`, without its millisecond of overhead."""
    peak = np.max(evidence)
    return float(peak + np.log(np.exp(np.subtract(evidence, peak)).sum()))


def average_evidence(evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of the mean of exp(`evidence`) along axis 0, and each entry's share of it."""
    likelihood = np.exp(evidence - (peak := evidence.max(axis=0)))
    total = likelihood.sum(axis=0)
    return peak + np.log(total / len(evidence)), likelihood / total


def compute_slab_posterior(
    score: np.ndarray, information: np.ndarray, outcome_sd: float
) -> tuple[np.ndarray, np.ndarray]:
    """A coefficient's log Bayes factor against zero, and its posterior mean if it is nonzero."""
    prior = ((outcome_sd * COEFFICIENT_SCALES) ** 2).reshape(-1, *[1] * score.ndim)
    variance = 1 / (information + 1 / prior)
    evidence, shares = average_evidence(0.5 * (score**2 * variance + np.log(variance / prior)))
    return evidence, score * (shares * variance).sum(axis=0)


def compute_ridge_posterior(
    score: np.ndarray, gram: np.ndarray, total_precision: float, outcome_sd: float
) -> tuple[np.ndarray, np.ndarray]:
    """As `compute_slab_posterior`, for a vector of coefficients that are independent a priori.

    Leading axes of `score` and `gram` index separate problems.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    eigenvalues, score = np.maximum(eigenvalues, 0), np.vecmat(score, eigenvectors)
    trace = np.maximum(eigenvalues.sum(axis=-1, keepdims=True), 1e-9 * total_precision)
    prior = np.multiply.outer((FUNCTION_SCALES * outcome_sd) ** 2, total_precision / trace)
    variance = prior / (1 + prior * eigenvalues)
    evidence, shares = average_evidence(
        0.5 * (score**2 * variance - np.log1p(prior * eigenvalues)).sum(axis=-1)
    )
    return evidence, np.matvec(eigenvectors, score * (shares[..., None] * variance).sum(axis=0))
