"""How Oncostrata's own processes collect and allocate memory. The library leaves a caller's settings alone."""

import atexit
import ctypes
import gc

_NEW_OBJECTS = 50_000
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
"""From glibc's malloc.h."""
_C_LIBRARY = ctypes.CDLL(None)


def tune_memory() -> None:
    # Importing and compiling make a million lasting objects, which by default are searched again and again,
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)  # and several times more at exit.
    # glibc hands an array of a few MB back to the system when it is freed, and the next one's pages are cleared anew.
    if mallopt := getattr(_C_LIBRARY, "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def return_free_memory() -> None:
    """What glibc has kept for later arrays."""
    if trim := getattr(_C_LIBRARY, "malloc_trim", None):
        trim(0)
