"""The production arrangement, run from local programs on loopback."""
