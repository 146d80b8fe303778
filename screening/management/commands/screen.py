from pathlib import Path
from typing import Any

import orjson
from django.core.management import CommandError, CommandParser

from channels_core.management.base import ServerCommand, read_file
from screening.blas import use_one_thread
from screening.jsonl import read_texts, result_line

_AT_A_TIME = 256


class Command(ServerCommand):
    help = "Screen JSON Lines of {route, text}, and print one {label} line for each."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="- reads standard input")

    def handle(self, *args: Any, **options: Any) -> None:
        texts = read_texts(read_file(options["file"]))
        if not texts:
            return
        use_one_thread()
        from screening.classifier.encoder import ensure_encoder
        from screening.labeller import Labeller

        labeller = Labeller(ensure_encoder())
        for start in range(0, len(texts), _AT_A_TIME):
            some = texts[start : start + _AT_A_TIME]
            for text, result in zip(some, labeller(some), strict=True):
                self.stdout.write(orjson.dumps(result_line(text, result)).decode())
        if labeller.error:
            raise CommandError(labeller.error)
