import math

import pytest

from zrt.translation.cascade import Cascade
from zrt.translation.translator import Hypothesis, Translator


def hypothesis(text, probability):
    return Hypothesis(text, math.log(probability), {}, math.log(probability))


class Table(Translator):
    """Knows P(target | source) for sources of one word. Its search finds only the likeliest targets."""

    source, target, fingerprint = "es", "fr", ""

    def __init__(self, **probabilities):
        self.probabilities = probabilities

    def fits(self, sentences):
        return [" " not in sentence for sentence in sentences]

    def search(self, sentences, n):
        ranked = (sorted(self.probabilities[each].items(), key=lambda item: -item[1]) for each in sentences)
        return [[hypothesis(*item) for item in items[:n]] for items in ranked]

    def rescore(self, sources, targets):
        pairs = zip(sources, targets, strict=True)
        return [hypothesis(target, self.probabilities[source].get(target, 0.01)) for source, target in pairs]


def test_a_pivot_that_is_too_long_counts_only_towards_its_own_translation():
    first = Table(x={"a": 0.5, "b": 0.3, "a b": 0.2})
    second = Table(a={"A": 0.6, "B": 0.4}, b={"A": 0.1, "B": 0.9})
    (found,) = Cascade(first, second, pivots=3).search(["x"], 1)
    assert (found[0].text, math.exp(found[0].log_probability)) == ("B", pytest.approx(0.5 * 0.4 + 0.3 * 0.9))
    (found,) = Cascade(first, second, pivots=3).search(["x"], 3)
    assert found[2].text == "A B"
    assert math.exp(found[2].log_probability) == pytest.approx((0.5 + 0.3) * 0.01 + 0.2 * 0.6 * 0.9)
