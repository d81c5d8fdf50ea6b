"""The decorator for Numba kernels, which work with or without a usable disk cache."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):
    """Treats an unreadable file as a cache miss, and ignores a failed write."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def compile_kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(nogil=True, **options)`, cached on disk if a cache directory is writable."""

    def apply_decorator(function: Callable[..., Any]) -> Any:
        kernel: Any = njit(nogil=True, **options)(function)
        # Numba raises RuntimeError if neither the installation nor the home directory is writable.
        with suppress(RuntimeError, OSError):
            kernel._cache = _OptionalCache(function)
        return kernel

    return apply_decorator
