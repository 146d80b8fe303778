"""Python imports this as it starts, in each process of a server with a movable clock.

It shifts `time.time_ns`, from which `channels_core.clock` takes every stored time and due time.
Event loops, timeouts and Django's sessions read other clocks, and stay as they are.
"""

import mmap
import os
import time

with open(os.environ["TEST_CLOCK_OFFSET_FILE"], "rb") as file:  # noqa: PTH123
    _offset = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)).cast("q")
_real_time_ns = time.time_ns
time.time_ns = lambda: _real_time_ns() + _offset[0]
