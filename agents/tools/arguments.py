"""Arguments that the API takes in its URLs, and schemas plain enough for every model."""

from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import GenerateJsonSchema

from channels_core.validation import Seq, Strict
from channels_core.vocabulary import Kind
from control.schemas import Offer, Reason


class Nothing(Strict):
    pass


class Look(Strict):
    # Clients commonly give a tool a minute.
    wait: float = Field(0, ge=0, le=50, description="Seconds to wait for a message.")
    limit: int = Field(10, ge=1, le=100, description="10 if left out.")


class WhichLease(Strict):
    lease: Seq | None = Field(None, description="A lease's id. All of yours if left out.")


class WhichWork(Strict):
    work: Seq = Field(description="The work's id.")


class HandOff(Offer, WhichWork):
    pass


class Decline(WhichWork):
    reason: Reason = ""


class _Plain(GenerateJsonSchema):
    """No unions, titles or defaults: some model APIs refuse them, and they cost tokens."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": "string"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def input_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema(schema_generator=_Plain)
    fields = schema["properties"]
    fields.pop("standing", None)  # only a human's correction can be
    if "kind" in fields:
        kinds = [kind.value for kind in Kind if kind not in (Kind.CORRECTION, Kind.EVENT)]
        fields["kind"] = {"type": "string", "enum": kinds}
    return {"type": "object", "properties": fields, "required": schema.get("required", [])}
