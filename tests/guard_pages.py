"""Memory at whose ends a stray access faults."""

import ctypes
import mmap

import numpy as np


def guarded_pages(count=1):
    """The bytes of `count` pages, between two that may not be touched."""
    pages = np.frombuffer(mmap.mmap(-1, (count + 2) * mmap.PAGESIZE), np.uint8)
    pages = pages.reshape(-1, mmap.PAGESIZE)
    for guard in (pages[0], pages[-1]):
        address, size = ctypes.c_void_p(guard.ctypes.data), ctypes.c_size_t(guard.size)
        assert ctypes.CDLL(None).mprotect(address, size, 0) == 0
    return pages[1:-1].ravel()
