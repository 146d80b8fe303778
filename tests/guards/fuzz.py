"""Coverage-led fuzzing of one parser: `python -m tests.guards.fuzz NAME [libFuzzer options]`.

With no name, each parser in turn. An input that crashes or hangs one is saved in .fuzz/.
"""

import os
import subprocess
import sys
from pathlib import Path
from random import Random

import atheris
import django

from tests.guards.mutations import corrupt

FINDS = Path(".fuzz")
_OURS = [
    "accounts",
    "alerts",
    "audit",
    "channels_core",
    "console",
    "control",
    "fivewire",
    "ops",
    "trials",
    "web",
]


def mutate(data, most, seed):
    random = Random(seed)
    return corrupt(data, random)[:most] if random.random() < 0.7 else atheris.Mutate(data, most)


def main(arguments):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    with atheris.instrument_imports(include=_OURS):
        django.setup()
        from tests.guards.parsers import PARSERS

    if not arguments or arguments[0].startswith("-"):
        command = [sys.executable, "-m", __spec__.name]
        failed = [n for n in PARSERS if subprocess.run([*command, n, *arguments]).returncode]
        sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)

    name, *options = arguments
    corpus = FINDS / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(PARSERS[name].seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    usual = ["-max_total_time=60", "-timeout=10", "-max_len=20000", f"-artifact_prefix={corpus}-"]
    atheris.Setup(
        [name, *usual, *options, str(corpus)], PARSERS[name].survives, custom_mutator=mutate
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1:])
