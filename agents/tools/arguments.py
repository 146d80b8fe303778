"""Tools' arguments that no API request has, and JSON Schemas plain enough for every model."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from channels_core.validation import AnyCase, Seq, Strict
from channels_core.vocabulary import Kind
from control.schemas import Offer, Reason

NotBlank = Annotated[str, Field(pattern=r"\S")]


class ReadInbox(Strict):
    # Clients commonly give a tool a minute.
    wait: float = Field(0, ge=0, le=50, description="Seconds to wait for a message.")
    limit: int = Field(10, ge=1, le=100, description="10 if left out.")


class LeaseId(Strict):
    lease: Seq | None = Field(None, description="A lease's id. All of yours if left out.")


class WorkId(Strict):
    work: Seq = Field(description="The work's id.")


class OfferWork(Offer, WorkId):
    pass


class DeclineWork(WorkId):
    reason: Reason = ""


class HandOffRun(Strict):
    to: str = Field(description="One agent's name.")
    state: NotBlank = Field(description="All that they need: what is done, and what is left.")


class SaveNote(Strict):
    text: NotBlank = Field(max_length=8000)
    sources: list[int] = Field(
        [], max_length=100, description="The seqs of the messages that it comes from."
    )


class EndTurn(Strict):
    decision: Annotated[Literal["continue", "end"], AnyCase]
    working_on: str = Field("", description="What you are working on, in a few words.")


class _PlainSchema(GenerateJsonSchema):
    """No unions, titles or defaults: some model APIs reject them, and they cost tokens."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def input_schema(arguments: type[BaseModel]) -> JsonSchemaValue:
    schema = arguments.model_json_schema(schema_generator=_PlainSchema)
    fields = schema["properties"]
    fields.pop("standing", None)  # only a human's correction can be
    if "kind" in fields:
        kinds = [kind.value for kind in Kind if kind not in (Kind.CORRECTION, Kind.EVENT)]
        fields["kind"] = {"type": "string", "enum": kinds}
    return {"type": "object", "properties": fields, "required": schema.get("required", [])}
