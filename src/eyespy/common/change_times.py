"""When a file last changed in any way, even if its time of modification was set back."""

import os
import sys
from pathlib import Path

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING, _BASIC_INFO = 0x80, 7, 3, 0
    _TICK_NS, _TICKS_BEFORE_1970 = 100, 116_444_736_000_000_000
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateFileW.restype = wintypes.HANDLE

    def changed_ns(path: Path, stat: os.stat_result) -> int:
        """Ask Windows itself, since Python gives the time of creation in its place."""
        # Opening for attributes alone wakes no virus scanner, and fetches nothing from a cloud.
        how = _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, 0, None
        file = wintypes.HANDLE(_kernel.CreateFileW(str(path), *how))
        info = (ctypes.c_int64 * 5)()  # created, read, written, changed, attributes
        _kernel.GetFileInformationByHandleEx(file, _BASIC_INFO, info, ctypes.sizeof(info))
        _kernel.CloseHandle(file)
        return (int(info[3]) - _TICKS_BEFORE_1970) * _TICK_NS if info[3] else stat.st_ctime_ns

else:

    def changed_ns(path: Path, stat: os.stat_result) -> int:
        return stat.st_ctime_ns
