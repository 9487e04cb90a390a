"""The gateware of the generator that takes one LUT for each bit."""

from amaranth import Cat, Value

from rlfabric.models.entropy.lut_generator import TAPS


def advance(word: Value, common: Value) -> Value:
    """Return the state after `word`, given a bit of the common sequence."""
    bits = Cat(word, common)
    return word.rotate_right(1) ^ Cat(bits[first] ^ bits[second] for first, second in TAPS)
