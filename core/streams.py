"""Counter-based random numbers: each is a function of seed, organism, trial and purpose.

A number is `mix(key + offset)`. `mix` is the output function of SplitMix64 (Steele, Lea and
Flood 2014), `key` stands for the seed and the organism, and `offset` for the trial and the
purpose. Nothing is carried from one draw to the next, so threads and order change nothing.
"""

import math
import secrets

import numpy as np

from .arrays import BLOCK, Floats, Ints, Keys, compiled

PURPOSES = 2**20
_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def fresh_seed() -> int:
    """A seed for a run that was given none."""
    return secrets.randbits(32)


def derive_seed(seed: int, *path: int) -> int:
    """An independent 63-bit seed for each `path` below `seed`."""
    return int(np.random.SeedSequence(seed, spawn_key=path).generate_state(1, np.uint64)[0]) >> 1


@compiled
def _mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@compiled
def _offset(trial: int, purpose: int) -> np.uint64:
    return _mix(_GAMMA * np.uint64(trial * PURPOSES + purpose + 1))


@compiled
def _unit(bits: np.uint64) -> float:
    """The top 53 bits, as a number in [0, 1)."""
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@compiled
def keys(seed: int, first: int, size: int) -> Keys:
    """The keys of `size` organisms from number `first` on: SplitMix64's own sequence."""
    out = np.empty(size, np.uint64)
    for i in range(size):
        out[i] = _mix(np.uint64(seed) + _GAMMA * np.uint64(first + i + 1))
    return out


@compiled
def uniform(key: Keys, trial: int, purpose: int) -> Floats:
    """A number in [0, 1) for each key."""
    offset = _offset(trial, purpose)
    out = np.empty(key.size)
    for i in range(key.size):
        out[i] = _unit(_mix(key[i] + offset))
    return out


@compiled
def categorical(key: Keys, trial: int, purpose: int, p: Floats) -> Ints:
    """Draw a row of `p` for each column, by inverting the cumulative sum."""
    offset = _offset(trial, purpose)
    out = np.empty(key.size, np.int32)
    rest = np.empty(min(BLOCK, key.size))
    for first in range(0, key.size, BLOCK):
        span = slice(first, first + BLOCK)
        block, drawn = key[span], out[span]
        for i in range(block.size):
            rest[i] = _unit(_mix(block[i] + offset))
            drawn[i] = 0
        for k in range(len(p) - 1):
            row = p[k][span]
            for i in range(block.size):
                rest[i] -= row[i]
                drawn[i] += rest[i] >= 0
    return out


@compiled
def lookup(table: Floats, which: Ints) -> Floats:
    """`table[which]`. Comparisons vectorise and indexing does not, so a short table uses them."""
    out = np.empty(which.size)
    if table.size <= 4:
        a, b, c, d = table[0], table[1 % table.size], table[2 % table.size], table[-1]
        for i in range(which.size):
            k = which[i]
            out[i] = (a if k == 0 else b) if k < 2 else (c if k == 2 else d)
    else:
        for i in range(which.size):
            out[i] = table[np.uint32(which[i])]
    return out


@compiled
def bernoulli(
    key: Keys, trial: int, purpose: int, chances: Floats, which: Ints
) -> tuple[Ints, Floats]:
    """1 with probability `chances[which]`, else 0: as whole numbers, and as floats."""
    offset = _offset(trial, purpose)
    whole, real = np.empty(key.size, np.int32), lookup(chances, which)
    for i in range(key.size):
        hit = _unit(_mix(key[i] + offset)) < real[i]
        whole[i] = hit
        real[i] = hit
    return whole, real


_LAYERS = 256
_TAIL = 3.6541528853610088  # where the lowest of 256 layers of equal area ends


def _layer_widths() -> Floats:
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / height, _TAIL]
    while len(widths) < _LAYERS:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


_WIDTH = _layer_widths()
_HEIGHT = np.exp(-(_WIDTH**2) / 2)


@compiled
def _ziggurat(bits: np.uint64) -> float:
    """One standard normal number, by the ziggurat of Marsaglia and Tsang (2000)."""
    while True:
        layer = np.int64(bits & np.uint64(_LAYERS - 1))
        x: float = (2 * _unit(bits) - 1) * _WIDTH[layer]
        if abs(x) < _WIDTH[layer + 1]:
            return x
        bits = _mix(bits + _GAMMA)
        while layer == 0:
            beyond = -math.log1p(-_unit(bits)) / _TAIL
            bits = _mix(bits + _GAMMA)
            if -2 * math.log1p(-_unit(bits)) > beyond**2:
                return math.copysign(_TAIL + beyond, x)
            bits = _mix(bits + _GAMMA)
        height = _HEIGHT[layer] + _unit(bits) * (_HEIGHT[layer + 1] - _HEIGHT[layer])
        if height < math.exp(-x * x / 2):
            return x
        bits = _mix(bits + _GAMMA)


@compiled
def normal(key: Keys, trial: int, purpose: int, means: Floats, sds: Floats, which: Ints) -> Floats:
    """Normal numbers with mean `means[which]` and standard deviation `sds[which]`."""
    offset = _offset(trial, purpose)
    out, spread = lookup(means, which), lookup(sds, which)
    bits, z = np.empty(min(BLOCK, key.size), np.uint64), np.empty(min(BLOCK, key.size))
    for first in range(0, key.size, BLOCK):
        span = slice(first, first + BLOCK)
        block, mean, sd = key[span], out[span], spread[span]
        for i in range(block.size):
            bits[i] = _mix(block[i] + offset)
            z[i] = 2 * _unit(bits[i]) - 1
        # The ziggurat's first test settles 98.5% of draws, so it is worth making in line.
        for i in range(block.size):
            layer = bits[i] & np.uint64(_LAYERS - 1)
            x = z[i] * _WIDTH[layer]
            z[i] = x if abs(x) < _WIDTH[layer + np.uint64(1)] else _ziggurat(bits[i])
        for i in range(block.size):
            mean[i] += sd[i] * z[i]
    return out


def standard_normal(key: Keys, trial: int, purpose: int) -> Floats:
    """A standard normal number for each key."""
    return normal(key, trial, purpose, np.zeros(1), np.ones(1), np.zeros(key.size, np.int32))
