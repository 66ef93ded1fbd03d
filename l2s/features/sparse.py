"""scipy converts a sparse matrix without checking its arrays, and crashes if they do not fit."""

from typing import Any

from l2s.errors import L2SError


def require_convertible(matrix: Any) -> None:
    """Refuse a malformed sparse matrix. Floats in CSR form are never converted, and are checked as they are read."""
    form = getattr(matrix, "format", None) if hasattr(matrix, "tocoo") else None
    try:
        if form == "coo":
            matrix.copy()  # which checks it
        elif form in ("csc", "bsr") or (form == "csr" and matrix.dtype not in ("float32", "float64")):
            matrix.check_format()
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("its pointers decrease")
    except ValueError as error:
        raise L2SError(f"the sparse matrix is malformed: {error}") from None
