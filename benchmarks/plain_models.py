"""The published models as plain loops, written from their equations and with no NumPy.

Each takes one subject's rows and its parameters, and yields the probabilities before each choice.
The tests set the built-in rules against these, and `published.py` times SciPy on them.
"""

import math
from collections import defaultdict


def softmax(pulls):
    top = max(pulls)
    weights = [math.exp(pull - top) for pull in pulls]
    total = sum(weights)
    return [weight / total for weight in weights]


def delta(rows, n, rate, beta, initial=0.5, bias=0.0, counterfactual_rate=0.0):
    value = [initial] * n
    for row in rows:
        yield softmax([beta * v + bias * (k == 0) for k, v in enumerate(value)])
        for k in range(n):
            if k == row.action:
                value[k] += rate * (row.reward - value[k])
            elif counterfactual_rate:
                value[k] += counterfactual_rate * (row.payoffs[k] - value[k])


def pearce_hall(rows, n, rate, attention_rate, beta, attention=1.0, initial=0.5):
    value, alpha = [initial] * n, [attention] * n
    for row in rows:
        yield softmax([beta * v for v in value])
        error = row.reward - value[row.action]
        value[row.action] += rate * alpha[row.action] * error
        alpha[row.action] += attention_rate * (abs(error) - alpha[row.action])


def kalman(rows, n, beta, drift, bonus, noise, variance, initial, decay, thompson=0.0):
    m, v = [initial] * n, [variance] * n
    for row in rows:
        weight = beta + (thompson and thompson / math.sqrt(sum(v)))
        yield softmax([weight * m[k] + bonus * math.sqrt(v[k]) for k in range(n)])
        gain = v[row.action] / (v[row.action] + noise)
        m[row.action] += gain * (row.reward - m[row.action])
        v[row.action] *= 1 - gain
        m = [initial + decay * (each - initial) for each in m]
        v = [decay**2 * each + drift for each in v]


def rlwm(rows, n, rate, reliance, capacity, decay, loss_weight, beta=25.0):
    q, w, size = defaultdict(lambda: [1 / n] * n), {}, 0
    for row in rows:
        if row.stimulus not in w and len(w) >= size:  # a new block, whose stimuli are all new
            w = {}
        size = row.set_size
        own = w.setdefault(row.stimulus, [1 / n] * n)
        weight = reliance * min(1, capacity / row.set_size)
        by_w, by_q = softmax([beta * x for x in own]), softmax([beta * x for x in q[row.stimulus]])
        yield [weight * a + (1 - weight) * b for a, b in zip(by_w, by_q, strict=True)]
        w = {s: [x + decay * (1 / n - x) for x in memory] for s, memory in w.items()}
        g = 1 if row.reward > 0 else loss_weight
        q[row.stimulus][row.action] += g * rate * (row.reward - q[row.stimulus][row.action])
        w[row.stimulus][row.action] += g * (row.reward - w[row.stimulus][row.action])


def go_no_go(rows, n, rate, beta, go_bias, pavlovian):
    q, v = defaultdict(lambda: [0.0] * n), defaultdict(float)
    for row in rows:
        go, no_go = q[row.stimulus]
        yield softmax([beta * go + go_bias + pavlovian * beta * v[row.stimulus], beta * no_go])
        q[row.stimulus][row.action] += rate * (row.reward - q[row.stimulus][row.action])
        v[row.stimulus] += rate * (row.reward - v[row.stimulus])


def pvl_delta(rows, n, rate, beta, curvature, loss_aversion):
    value = [0.0] * n
    for row in rows:
        yield softmax([beta * v for v in value])
        utility = abs(row.reward) ** curvature if row.reward else 0.0
        utility *= -loss_aversion if row.reward < 0 else 1
        value[row.action] += rate * (utility - value[row.action])


def orl(rows, n, rate, loss_rate, beta, frequency_weight, perseveration, decay):
    value, f, p = [0.0] * n, [0.0] * n, [0.0] * n
    for row in rows:
        pulls = [beta * value[k] + frequency_weight * f[k] + perseveration * p[k] for k in range(n)]
        yield softmax(pulls)
        a, b = (rate, loss_rate) if row.reward >= 0 else (loss_rate, rate)
        sign = (row.reward > 0) - (row.reward < 0)
        value[row.action] += a * (row.reward - value[row.action])
        for k in range(n):
            f[k] += a * (sign - f[k]) if k == row.action else b * (-sign / (n - 1) - f[k])
        p[row.action] = 1
        p = [each * (1 - decay) for each in p]


def daw(rows, n, rate, trace, beta_mb, beta_mf, beta_second, stickiness):
    q1, q2, last = [0.0, 0.0], {"left": [0.0, 0.0], "right": [0.0, 0.0]}, None
    for row in rows:
        if row.stimulus == "start":
            left, right = max(q2["left"]), max(q2["right"])
            planned = 0.7 * left + 0.3 * right, 0.3 * left + 0.7 * right
            yield softmax(
                [beta_mf * q1[k] + beta_mb * planned[k] + stickiness * (k == last) for k in (0, 1)]
            )
            last = row.action
        else:
            own = q2[row.stimulus]
            yield softmax([beta_second * x for x in own])
            error = row.reward - own[row.action]
            q1[last] += rate * (own[row.action] - q1[last] + trace * error)
            own[row.action] += rate * error


def loss(model, rows, n, lapse=0.0, **parameters):
    """The negative log-likelihood of the rows' actions."""
    chances = (p[row.action] for p, row in zip(model(rows, n, **parameters), rows, strict=True))
    return -sum(math.log(max((1 - lapse) * p + lapse / n, 1e-300)) for p in chances)
