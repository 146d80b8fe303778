"""Faults under steady load, on the local cluster. See docs/drills.md."""
