"""The terms of the steering equation, read from a run at a coarser step.

    e·ψ‴ + ψ″ + a·ψ′ + n·r³ = b·δ + g·δ′ + c

Every term passes through the same smoothing kernel. That leaves a linear equation true as it
stands, whatever the kernel's width, and keeps differences from magnifying the noise.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal, special

from hil.record.samples import Array
from hil.studies.identify.fitting.run import Run, Stretch


class Smoother:
    """A B-spline `width` samples between knots, and its derivatives up to `order`."""

    def __init__(self, dt: float, width: int, order: int) -> None:
        self.dt, self.width, self.order = dt, width, order
        self.step = dt * width
        spline = np.ones(1)
        for _ in range(order + 1):
            spline = signal.convolve(spline, np.full(width, 1 / width))
        self.kernels = [np.convolve(spline, self._difference(k)) for k in range(order + 1)]

    def _difference(self, derivative: int) -> Array:
        """Central differences, averaged as the bilinear rule has it so that all line up."""
        taps = np.ones(1)
        for k in range(self.order):
            taps = np.convolve(taps, [1 / self.dt, -1 / self.dt] if k < derivative else [0.5, 0.5])
        return taps

    def responses(self, angles: Array) -> NDArray[np.complex128]:
        """Each kernel's gain at `angles` radians a step, without the delay that they share."""
        half = angles / self.width / 2
        spline = special.diric(2 * half, self.width) ** (self.order + 1)
        k = np.arange(self.order + 1)[:, None]
        slope = 2j * np.sin(half) / self.dt
        return np.asarray(spline * slope**k * np.cos(half) ** (self.order - k))

    def terms(self, run: Run) -> list[Array]:
        """A table for each spell of turning, with a column for each step.

        Its rows are ψ and its derivatives up to `order`, then δ, δ′, δ″, r³, 1 and the time.
        """
        tables = []
        reach = len(self.kernels[0])
        for stretch, turning in zip(run.stretches, run.turning(), strict=True):
            if len(turning) > reach:
                table = self._read(run, stretch)
                kept = turning[reach // 2 :: self.width][: table.shape[1]]
                tables += [
                    table[:, spell] for (spell,) in ndimage.find_objects(ndimage.label(kept)[0])
                ]
        return tables

    def _read(self, run: Run, stretch: Stretch) -> Array:
        def smooth(values: Array, kernel: Array) -> Array:
            return np.array(signal.oaconvolve(values, kernel, "valid")[:: self.width])

        heading = stretch.mended - stretch.mended.mean()
        rows = [smooth(heading, kernel) for kernel in self.kernels]
        rows += [smooth(stretch.rudder, kernel) for kernel in self.kernels[:3]]
        cubed = run.smooth_rate(stretch, grains=2) ** 3  # waves left in it would weaken n
        rows += [smooth(cubed, self.kernels[0]), np.ones_like(rows[0])]
        return np.array([*rows, smooth(stretch.time, self.kernels[0])])
