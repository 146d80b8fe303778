"""`make bench`: each module here with a `measure(database)` yields result rows."""

import argparse
import asyncio
import os
import pkgutil
import platform
import sys
from importlib import import_module
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

DATABASES = ["sqlite", "postgres"]
_MODULES = {module.name for module in pkgutil.iter_modules([Path(__file__).parent])}
PARTS = sorted(_MODULES - {"__main__", "harness"})


async def run(parts, databases):
    missed = 0
    for part in parts:
        for database in databases:
            print(f"\n{part}, on {database}")
            async for row in import_module(f"bench.{part}").measure(database):
                print(f"  {row}", flush=True)
                missed += row.missed
    return missed


parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all but peers by default")
parser.add_argument("--peers", action="store_true", help="also install and run MLflow and Phoenix")
parser.add_argument("--database", choices=DATABASES, help="both by default")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")
parts = options.parts or [part for part in PARTS if part != "peers"]
print(f"Python {platform.python_version()}, {os.cpu_count()} cores")
databases = [options.database] if options.database else DATABASES
if missed := asyncio.run(run(parts + ["peers"] * options.peers, databases)):
    sys.exit(f"\nTargets missed: {missed}")
