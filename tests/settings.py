"""Settings for tests, which must never touch a real data folder, database or Redis."""

import atexit
import os
import shutil
import sys
import tempfile

for _name in list(os.environ):
    if _name.startswith("FIVEWIRE_") or _name in ("DATABASE_URL", "REDIS_URL"):
        del os.environ[_name]
os.environ["FIVEWIRE_HOME"] = tempfile.mkdtemp(prefix="fivewire-tests-")
atexit.register(shutil.rmtree, os.environ["FIVEWIRE_HOME"], ignore_errors=True)

# Hundreds of processes start in a run, and each would otherwise compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

from console.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # servers keep the real one
