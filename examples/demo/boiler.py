"""The vapour pressure of water, by the Antoine equation."""

import math

KPA_PER_MM_HG = 0.133322


def pressure_kpa(celsius: float) -> float:
    if not 1 <= celsius <= 100:
        raise ValueError(f"{celsius} °C is outside the equation's range of 1 to 100")
    return KPA_PER_MM_HG * math.pow(10, 8.07131 - 1730.63 / (233.426 + celsius))
