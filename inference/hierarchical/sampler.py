"""Markov chains that need no gradients, so that any rule can be fitted.

This is adaptive Metropolis–Hastings within Gibbs. Subjects are independent given the group, so one
batch of the likelihood moves every subject of every chain. Each sweep has four kinds of update:

1. Every subject's coefficients, from a proposal that was learned in the warm-up.
2. One coefficient of each subject, from its prior. Near a bound Φ is flat, and the posterior has a
   long tail that no normal proposal follows.
3. A non-centred update: b and σ move, and every subject keeps its standardised coefficients. It
   mixes well where each subject has little data.
4. A centred update: b and σ given the coefficients, which needs no likelihood. It mixes well where
   each subject has much data.
"""

import numpy as np

from ...core import InputError
from ...core.arrays import Array, Floats
from ..impossible import no_chance
from .hierarchy import Draws, Hierarchy
from .proposals import GroupProposal, NormalLikelihoods, SubjectProposals, propose

_SUBJECT_MOVES = 2  # in a sweep
_WANTED_ACCEPTANCE = 0.3
_FIRST_STEP_SIZE = 0.5
_LEAST_STEP_SIZE = 1e-3
_TUNING_RATE = 0.3
# Chains begin this share of the priors' width apart, and no further than the usual priors reach.
_INITIAL_DISPERSION = 0.5
_MOST_FIRST_TRIES = 100


class Sampler:
    """Some chains, which all advance together.

    Raises:
        InputError: The rule gives some choice no chance, whatever its parameters.
    """

    def __init__(
        self, hierarchy: Hierarchy, chains: int, rng: np.random.Generator, threads: int | None
    ) -> None:
        self._hierarchy = hierarchy
        self._priors = hierarchy.priors
        self._rng = rng
        self._likelihood = hierarchy.likelihood(chains, threads)
        n_subjects = hierarchy.design.n_subjects
        self._normal_likelihoods = NormalLikelihoods.none(n_subjects, self._priors.scale.size)
        self._group_proposal: GroupProposal | None = None
        self._subject_step_sizes = np.full(n_subjects, _FIRST_STEP_SIZE)
        self._group_step_size = np.array(_FIRST_STEP_SIZE)
        w, rest = hierarchy.design.x_in_z
        self._w = w
        self._is_in_z = ~rest.any(axis=0)
        self._w_products = np.einsum("sjk,sjl->jkl", w, w)[:, self._is_in_z][..., self._is_in_z]
        self.now, self._loss = self._first_draws(chains)

    def sweep(self, tuning: bool) -> None:
        """Move everything once. While `tuning`, step sizes change, so the draws do not count."""
        expected = self._hierarchy.expected(self.now.b)
        proposals = self._proposals(expected, self.now.sigma)
        for _ in range(_SUBJECT_MOVES):
            accepted = self._move_subjects(expected, proposals)
            if tuning:
                self._subject_step_sizes = _tuned(self._subject_step_sizes, accepted)
        self._redraw_one_coefficient(expected)
        if self._group_proposal:
            accepted = self._move_non_centred(expected, proposals, self._group_proposal)
            if tuning:
                self._group_step_size = _tuned(self._group_step_size, accepted)
        self._draw_effects()
        self._move_spreads()

    def adapt(self, draws: Draws) -> None:
        """Fit the proposals to some draws, along one axis."""
        expected = self._hierarchy.expected(draws.b)
        sigma = draws.sigma.reshape(len(draws.b), -1)
        self._normal_likelihoods = NormalLikelihoods.fitted_to(
            _flat(draws.coefficients), _flat(expected), sigma
        )
        self._group_proposal = GroupProposal.fitted_to(_group_points(draws))

    def _first_draws(self, chains: int) -> tuple[Draws, Floats]:
        priors, rng, design = self._priors, self._rng, self._hierarchy.design
        x_sizes, z_sizes = design.effects.sizes.to_numpy(), design.varying.sizes.to_numpy()
        reach = _INITIAL_DISPERSION / np.abs(design.x.to_numpy()).max(axis=0)
        sd = reach * np.minimum(priors.sd * x_sizes, 1)
        b = rng.normal(priors.mean, sd, (chains, *priors.mean.shape))
        reach = _INITIAL_DISPERSION / np.abs(design.z.to_numpy()).max(axis=0)
        sigma = reach * np.minimum(priors.scale * z_sizes, 1) * rng.uniform(1, 2, (chains, 1, 1))
        draws = self._hierarchy.with_new_subjects(b, sigma, rng)
        for _ in range(_MOST_FIRST_TRIES):
            loss = self._losses(draws)
            if np.isfinite(loss).all():
                return draws, loss
            anew = self._hierarchy.with_new_subjects(b, np.ones_like(sigma) / z_sizes, rng)
            draws = draws._replace(
                coefficients=_where(np.isfinite(loss), draws.coefficients, anew.coefficients)
            )
        choices = self._hierarchy.choices
        by_row = self._likelihood.losses_by_row(self._traits(draws))
        raise InputError(f"{no_chance(choices, int(by_row.argmax()) % len(choices.action))}.")

    def _move_subjects(self, expected: Floats, proposals: SubjectProposals) -> Array:
        now = self.now
        white, hastings = propose(
            proposals.whiten(_flat(now.coefficients)), self._subject_step_sizes, self._rng
        )
        new = now._replace(coefficients=proposals.unwhiten(white).reshape(now.coefficients.shape))
        loss = self._losses(new)
        gain = (
            self._loss
            + _half_squared_deviations(now, expected)
            - loss
            - _half_squared_deviations(new, expected)
        )
        return self._accept_or_reject(new.coefficients, loss, gain + hastings)

    def _redraw_one_coefficient(self, expected: Floats) -> None:
        """The proposal is its prior, so the likelihood alone decides."""
        now = self.now
        places = np.arange(now.sigma[0].size).reshape(now.sigma[0].shape)
        is_redrawn = places == self._rng.integers(places.size, size=(*self._loss.shape, 1, 1))
        u = self._rng.standard_normal((*self._loss.shape, 1, 1))
        coefficients = np.where(is_redrawn, expected + now.sigma[:, None] * u, now.coefficients)
        loss = self._losses(now._replace(coefficients=coefficients))
        self._accept_or_reject(coefficients, loss, self._loss - loss)

    def _accept_or_reject(self, coefficients: Floats, loss: Floats, log_ratio: Floats) -> Array:
        """Accept or reject each subject's proposal."""
        accepted = self._accepts(log_ratio)
        self.now = self.now._replace(
            coefficients=_where(accepted, coefficients, self.now.coefficients)
        )
        self._loss = np.where(accepted, loss, self._loss)
        return accepted

    def _move_non_centred(
        self, expected: Floats, proposals: SubjectProposals, proposal: GroupProposal
    ) -> Array:
        now = self.now
        white, hastings = propose(
            proposal.whiten(_group_points(now)), self._group_step_size, self._rng
        )
        points = proposal.unwhiten(white)
        b = points[:, : now.b[0].size].reshape(now.b.shape)
        root_sigma = points[:, now.b[0].size :].reshape(now.sigma.shape)
        new_expected = self._hierarchy.expected(b)
        new_proposals = self._proposals(new_expected, root_sigma**2)
        coefficients = new_proposals.unwhiten(proposals.whiten(_flat(now.coefficients))).reshape(
            now.coefficients.shape
        )
        new = Draws(b, root_sigma**2, coefficients)
        loss = self._losses(new)
        gain = (self._loss - loss).sum(axis=1) + new_proposals.log_volume - proposals.log_volume
        gain += self._log_prior(new, new_expected) - self._log_prior(now, expected)
        accepted = self._accepts(gain + hastings) & (root_sigma > 0).all(axis=(1, 2))
        self.now = Draws(*(_where(accepted, *pair) for pair in zip(new, now, strict=True)))
        self._loss = _where(accepted, loss, self._loss)
        return accepted

    def _draw_effects(self) -> None:
        """A Gibbs step: given the coefficients, the effects within z are a normal regression."""
        now, priors, free = self.now, self._priors, self._is_in_z
        weights = now.sigma**-2
        precision = np.einsum("cpj,jkl->cpkl", weights, self._w_products)
        precision += priors.sd[:, free, None] ** -2 * np.eye(free.sum())
        residuals = (now.coefficients - self._hierarchy.expected(now.b)) * weights[:, None]
        slope = (
            np.einsum("cspj,sjk->cpk", residuals, self._w) - (now.b - priors.mean) / priors.sd**2
        )
        slope = slope[..., free, None]
        noise = np.linalg.cholesky(precision) @ self._rng.standard_normal(slope.shape)
        b = now.b.copy()
        b[..., free] += np.linalg.solve(precision, slope + noise)[..., 0]
        self.now = now._replace(b=b)

    def _move_spreads(self) -> None:
        """Propose each σ as it would be under a flat prior, and let its own prior decide."""
        now = self.now
        squares = ((now.coefficients - self._hierarchy.expected(now.b)) ** 2).sum(axis=1)
        sigma = np.sqrt(squares / self._rng.chisquare(now.coefficients.shape[1] - 1, squares.shape))
        accepted = self._accepts((now.sigma**2 - sigma**2) / (2 * self._priors.scale**2))
        self.now = now._replace(sigma=np.where(accepted, sigma, now.sigma))

    def _log_prior(self, draws: Draws, expected: Floats) -> Floats:
        """Each chain's log prior, up to a constant, as a density over √σ."""
        priors = self._priors
        of_b = -(((draws.b - priors.mean) / priors.sd) ** 2) / 2
        of_sigma = -((draws.sigma / priors.scale) ** 2) / 2
        of_sigma += (0.5 - draws.coefficients.shape[1]) * np.log(draws.sigma)
        of_subjects = -_half_squared_deviations(draws, expected).sum(axis=1)
        return np.asarray(of_b.sum(axis=(1, 2)) + of_sigma.sum(axis=(1, 2)) + of_subjects)

    def _proposals(self, expected: Floats, sigma: Floats) -> SubjectProposals:
        return self._normal_likelihoods.given(_flat(expected), sigma.reshape(len(sigma), -1))

    def _traits(self, draws: Draws) -> dict[str, Floats]:
        return self._hierarchy.traits(self._hierarchy.free_values(draws))

    def _losses(self, draws: Draws) -> Floats:
        return self._likelihood.losses(self._traits(draws)).reshape(len(draws.b), -1)

    def _accepts(self, log_ratio: Floats) -> Array:
        return np.asarray(log_ratio > -self._rng.standard_exponential(log_ratio.shape))


def _group_points(draws: Draws) -> Floats:
    """b and √σ in one row for each draw. Unlike log σ, the root has no long tail toward 0."""
    return np.hstack([each.reshape(len(each), -1) for each in (draws.b, np.sqrt(draws.sigma))])


def _half_squared_deviations(draws: Draws, expected: Floats) -> Floats:
    """Σu² / 2 for each chain and subject."""
    u = _flat((draws.coefficients - expected) / draws.sigma[:, None])
    return np.asarray(np.einsum("csi,csi->cs", u, u) / 2)


def _flat(coefficients: Floats) -> Floats:
    """The coefficients, with all of a subject's along the last axis."""
    return coefficients.reshape(*coefficients.shape[:2], -1)


def _where(condition: Array, new: Floats, old: Floats) -> Floats:
    """As `np.where`, with a condition over the first axes."""
    return np.where(
        condition.reshape(*condition.shape, *[1] * (new.ndim - condition.ndim)), new, old
    )


def _tuned(step_size: Floats, accepted: Array) -> Floats:
    change = np.exp(_TUNING_RATE * (accepted.mean(axis=0) - _WANTED_ACCEPTANCE))
    return np.asarray(np.clip(step_size * change, _LEAST_STEP_SIZE, 1))
