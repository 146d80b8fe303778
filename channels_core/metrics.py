"""Figures about this process. They cost an addition each, and only a scrape reads them."""

from bisect import bisect_left


class Histogram:
    """For one thread, the event loop's."""

    def __init__(self, *bounds: float) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.total = 0.0

    def add(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.total += value


def of_seconds() -> Histogram:
    return Histogram(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


commit_seconds = of_seconds()
commit_requests = Histogram(1, 2, 5, 10, 25, 50, 100, 250, 1000)
