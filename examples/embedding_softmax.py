"""A bigram language model: looks up each token's row of logits, and turns it into probabilities.

python examples/embedding_softmax.py [TOKENS]
"""

import sys
import timeit
from functools import partial
from typing import Any, TypeAlias

import numpy as np

import pyops as po

Array: TypeAlias = Any

VOCABULARY = 512


def predict_with_numpy(embedding: Array, tokens: Array) -> Array:
    logits = embedding[tokens]
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def predict_with_pyops(embedding: Array, tokens: Array) -> Array:
    return po.softmax(po.gather(embedding, tokens), axis=-1)


count = int(sys.argv[1]) if len(sys.argv) > 1 else 16_384
rng = np.random.default_rng(0)
embedding = 3 * rng.standard_normal((VOCABULARY, VOCABULARY), np.float32)
tokens = rng.integers(VOCABULARY, size=count)
exact = predict_with_numpy(embedding.astype(np.float64), tokens)

print(f"{count:,} tokens in float32; the error is the largest from float64's probabilities")
for name, predict in [("NumPy", predict_with_numpy), ("pyops", predict_with_pyops)]:
    seconds = min(timeit.repeat(partial(predict, embedding, tokens), number=1, repeat=3))
    error = np.max(abs(predict(embedding, tokens) - exact))
    print(f"{name}: {seconds * 1e3:8.2f} ms, error {error:.1e}")
