"""`make drills`"""

import argparse
import shutil
import signal
import sys
import tempfile
import time

from deploy.local.parts import CannotStart
from tests.drills.faults import DRILLS
from tests.drills.runner import drill_cluster, run_drill


def main():
    parser = argparse.ArgumentParser("make drills")
    parser.add_argument("names", nargs="*", metavar="DRILL", help=f"of {', '.join(DRILLS)}")
    parser.add_argument("--seconds", type=float, default=10, help="how long each fault lasts")
    parser.add_argument("--prompt", type=float, default=2.5, help="the operator's longest wait")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - DRILLS.keys():
        parser.error(f"there is no drill named {min(unknown)}. Drills: {', '.join(DRILLS)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failed = [name for name in arguments.names or DRILLS if not _passes(name, arguments)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


def _passes(name, arguments):
    drill, start = DRILLS[name], time.monotonic()
    print(f"{name:<20}", end="", flush=True)
    with drill_cluster(drill.database) as cluster:
        result = run_drill(cluster, drill, arguments.seconds)
        for what, seconds in result.longest_waits.items():
            if drill.bounds_latency and seconds > arguments.prompt:
                result.failures.append(f"the operator waited {seconds:.1f} s for {what}")
        print(
            f"{'FAILED' if result.failures else 'passed'} in {time.monotonic() - start:.0f} s: "
            f"{result.messages:,} messages, {result.retries.total()} retries, the operator's "
            f"longest wait {max(result.longest_waits.values(), default=0):.2f} s"
        )
        if result.failures:
            kept = tempfile.mkdtemp(prefix=f"fivewire-{name}-")
            shutil.copytree(cluster.logs, kept, dirs_exist_ok=True)
            print(*(f"  {line}" for line in [*result.failures, f"Logs are in {kept}"]), sep="\n")
    return not result.failures


try:
    main()
except CannotStart as error:
    sys.exit(str(error))
except KeyboardInterrupt:
    sys.exit("Interrupted.")
