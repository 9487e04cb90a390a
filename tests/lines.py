"""Serial lines that go wrong."""

import os
import random
import select
import threading
import tty
from collections import Counter


class Noise:
    """Drops, flips and repeats bytes, each at `rate`."""

    def __init__(self, rate, seed=0):
        self.rate, self.faults, self._random = rate, Counter(), random.Random(seed)

    def __call__(self, data):
        passed = bytearray()
        for byte in data:
            kind = int(self._random.random() / self.rate) if self.rate else 3
            flipped = byte ^ 1 << self._random.randrange(8)
            passed.extend(([], [flipped], [byte, byte], [byte])[min(kind, 3)])
            self.faults.update(["dropped", "flipped", "repeated"][kind : kind + 1])
        return bytes(passed)


class NoisyLine:
    """`outward` and `inward` change the bytes of a simulated line."""

    name = "a noisy line"

    def __init__(self, line, outward, inward):
        self.line, self.outward, self.inward = line, outward, inward

    def write(self, data):
        self.line.write(self.outward(data))

    def read(self):
        while received := self.line.read():
            if passed := self.inward(received):
                return passed
        return b""

    def close(self):
        pass


class Cable:
    """A second pseudo-terminal in front of `port`. It is pulled out when `pull` says so."""

    def __init__(self, port, noise=bytes, pull=lambda: False):
        self._board = os.open(port, os.O_RDWR | os.O_NOCTTY)
        self._host, self._held = os.openpty()
        tty.setraw(self._held)
        self.port, self._noise, self._pull, self._over = os.ttyname(self._held), noise, pull, False
        self._thread = threading.Thread(target=self._carry)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._over = True
        self._thread.join()

    def _carry(self):
        other = {self._board: self._host, self._host: self._board}
        while not self._over and not self._pull():
            for end in select.select(list(other), [], [], 0.02)[0]:
                os.write(other[end], self._noise(os.read(end, 4096)))
        for end in (self._board, self._host, self._held):
            os.close(end)
