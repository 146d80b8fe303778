"""The most characters in each part of an alert, and the most labels and alerts."""

MAX_TITLE = 300
MAX_BODY = 16_000
MAX_NAME = 200
MAX_VALUE = 1_000
MAX_URL = 2_000
MAX_LABELS = 64
MAX_ALERTS = 250_000
