"""Python's garbage collector, as Oncostrata's own processes set it. The library leaves a caller's alone."""

import atexit
import gc

_NEW_OBJECTS = 50_000


def collect_rarely() -> None:
    """Importing and compiling make a million lasting objects, which by default are searched again and again."""
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)  # and several times more at exit
