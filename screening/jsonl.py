"""The JSON Lines that `screen` reads, and the line that it prints for each."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel

from channels_core.errors import Invalid
from channels_core.validation import AnyCase, lowercase_keys, parse
from channels_core.validation import Text as Body
from screening.vocabulary import FLAGS, MAX_CHARACTERS, Label, ScreeningLabel, Text


class _Line(BaseModel):
    """Other keys are let through, so that a labelled file can be screened as it is."""

    route: Annotated[Literal["peer", "report"], AnyCase]
    text: Body


def read_texts(raw: bytes) -> list[Text]:
    texts = []
    for number, line in enumerate(raw.splitlines(), 1):
        try:
            if written := line.decode("utf-8-sig").strip():
                row = parse(_Line, json.loads(written, object_hook=lowercase_keys))
                texts.append(Text(row.route, row.text))
        except UnicodeDecodeError:
            raise Invalid(f"Line {number} is not UTF-8. Save the file as UTF-8.") from None
        except json.JSONDecodeError as error:
            cause = f"{error.msg}, column {error.colno}"
            raise Invalid(f"Line {number} is not one JSON object ({cause}).") from None
        except (Invalid, ValueError, RecursionError) as error:
            raise Invalid(f"Line {number}: {error}") from None
    return texts


def result_line(text: Text, result: ScreeningLabel) -> dict[str, str | float]:
    label, score, start, end, source = result
    if label is Label.UNCHECKED:
        return {"label": label, "detail": f"The text is over {MAX_CHARACTERS:,} characters."}
    cause: dict[str, str | int] = (
        {"sentence": text.body[start:end], "start": start, "end": end} if label in FLAGS else {}
    )
    return {"label": label, "score": round(score, 3), "source": source, **cause}
