"""A team as YAML."""

from io import StringIO

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from channels_core.errors import Invalid, TooLarge
from channels_core.i18n import Sentence
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 20
MAX_VALUES = 200_000


def read_team(source: bytes | str) -> TeamSpec:
    return parse(TeamSpec, read_yaml(source))


def read_yaml(source: bytes | str) -> object:
    if len(source) > MAX_BYTES:
        raise TooLarge(Sentence("A YAML file may be 1 MiB at most."))
    try:
        _check_expanded_size(source)
        data = YAML(typ="safe", pure=True).load(source)
    # The library lets these out for a bad date, escape, tagged value or version, or an odd key.
    except (YAMLError, ValueError, TypeError, LookupError, OverflowError, AssertionError) as error:
        raise Invalid(Sentence("This is not valid YAML: %(cause)s", cause=_cause(error))) from None
    if data is None:
        raise Invalid(Sentence("The file is empty."))
    return data


def write_team(spec: TeamSpec) -> str:
    data = spec.as_data()
    for name, member in data["members"].items():
        data["members"][name] = one_line = CommentedMap(member)
        one_line.fa.set_flow_style()
    return write_yaml(data)


def write_yaml(data: object, *, one_line: bool = False) -> str:
    yaml, text = YAML(), StringIO()
    yaml.default_flow_style = one_line
    yaml.width = MAX_BYTES  # folding a long line can change its spaces
    yaml.dump(data, text)
    return text.getvalue()


def _cause(error: Exception) -> str:
    mark = getattr(error, "problem_mark", None)
    if not mark:
        return str(error)
    return Sentence(
        "line %(number)s: %(cause)s", number=mark.line + 1, cause=getattr(error, "problem", "")
    )


def _check_expanded_size(source: bytes | str) -> None:
    """Measure the document with its aliases expanded, before anything is built from it."""
    values = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in YAML(typ="safe", pure=True).parse(source):
        values += sizes.get(event.anchor, 1) if isinstance(event, AliasEvent) else 1
        if isinstance(event, CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
        elif isinstance(event, CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        if len(opened) > MAX_DEPTH:
            raise Invalid(Sentence("The YAML is nested more than %(most)s deep.", most=MAX_DEPTH))
        if values > MAX_VALUES:
            raise TooLarge(
                Sentence("The YAML expands to more than %(most)s values.", most=f"{MAX_VALUES:,}")
            )
