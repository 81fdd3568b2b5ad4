"""Type aliases for NumPy arrays."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Integers = NDArray[np.integer]
type Booleans = NDArray[np.bool_]
