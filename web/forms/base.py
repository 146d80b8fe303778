"""What the console's forms share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from django import forms
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from channels_core.errors import Rejected
from channels_core.teams.team_file import MAX_BYTES

if TYPE_CHECKING:
    from django.utils.functional import _StrPromise

Translatable: TypeAlias = "str | _StrPromise"  # translated already, or when it is shown

# For names and code, which a phone's keyboard should leave alone.
VERBATIM = {"autocapitalize": "none", "autocorrect": "off", "spellcheck": "false"}

require_form_methods = require_http_methods(["GET", "HEAD", "POST"])


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]


class CheckboxList(forms.CheckboxSelectMultiple):
    def __init__(self) -> None:
        super().__init__({"class": "picker"})


def name_field(
    label: Translatable, autocomplete: str = "off", *, focus: bool = False, **options: Any
) -> forms.CharField:
    widget = forms.TextInput({**VERBATIM, "autocomplete": autocomplete, "autofocus": focus})
    return forms.CharField(label=label, max_length=64, widget=widget, **options)


class Form(forms.Form):
    initial: dict[str, Any]
    _refusal_code = 422

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""

    @property
    def status(self) -> int:
        """For the page that shows this form, so that a refusal is never a 200."""
        return self._refusal_code if self.errors else 200

    @contextmanager
    def catch_rejections(self) -> Iterator[None]:
        """Put a service's refusal on the form: beside the field it names, or else at the top."""
        try:
            yield
        except Rejected as rejection:
            self._refusal_code = 403 if rejection.code == 401 else rejection.code
            for line in rejection.shown.splitlines():
                place, _, cause = line.partition(": ")
                field = self.field_at(place) if cause else None
                self.add_error(field, cause if field else line)

    def field_at(self, place: str) -> str | None:
        return place if place in self.fields else None


class TeamFileForm(Form):
    text = forms.CharField(
        label=_("Team file"),
        required=False,
        strip=False,
        widget=forms.Textarea(VERBATIM | {"rows": 16, "wrap": "off", "class": "code"}),
    )
    upload = forms.FileField(
        label=_("Or upload one"),
        required=False,
        help_text=_("An uploaded file is used in place of the text above."),
        widget=forms.FileInput({"accept": ".yaml,.yml,.json"}),
    )

    def source(self) -> bytes | str:
        upload = self.cleaned_data["upload"]
        source: bytes | str = upload.read(MAX_BYTES + 1) if upload else self.cleaned_data["text"]
        return source
