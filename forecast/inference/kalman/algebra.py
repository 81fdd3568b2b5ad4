"""Matrix operations that call BLAS and LAPACK directly: NumPy's wrappers cost more than the algebra at these sizes.

An information matrix is symmetric, so only its upper triangle is computed or read.
"""

import numpy as np
from scipy.linalg.blas import dgemm, dsyrk, dtrsm
from scipy.linalg.lapack import dpotrf, dtrtri

from forecast.arrays import Floats


def compute_cholesky(upper: Floats) -> Floats:
    """Return the lower Cholesky factor of the symmetric matrix that has this upper triangle."""
    root, failed = dpotrf(upper.T, lower=1)  # type: ignore[arg-type]
    if failed:
        raise np.linalg.LinAlgError("A covariance in the Kalman filter is not positive definite.")
    return root


def compute_whitener(upper: Floats) -> Floats:
    """Return the inverse of `compute_cholesky(upper)`."""
    return dtrtri(compute_cholesky(upper), lower=1, overwrite_c=1)[0]  # type: ignore[arg-type]


def solve_lower(root: Floats, values: Floats, *, transpose: bool = False) -> Floats:
    """Return `inv(root) @ values`, or `inv(root.T) @ values`, for a lower triangular `root`."""
    return dtrsm(1.0, root, values.T, side=1, lower=1, trans_a=not transpose).T  # type: ignore[arg-type]


def add_product(target: Floats, sign: int, left: Floats, right: Floats) -> None:
    """Add `sign * left.T @ right` to the C-contiguous `target`."""
    dgemm(sign, right.T, left.T, beta=1.0, c=target.T, trans_b=1, overwrite_c=1)  # type: ignore[arg-type]


def add_squares(target: Floats, sign: int, rows: Floats) -> None:
    """Add `sign * rows.T @ rows` to the upper triangle of the C-contiguous `target`."""
    dsyrk(sign, rows.T, beta=1.0, c=target.T, lower=1, overwrite_c=1)  # type: ignore[arg-type]
