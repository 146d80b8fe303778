import json
import time

import pytest

from agents.providers import openai_compatible
from agents.providers.catalogue import find_model
from agents.providers.client import call_model
from agents.providers.failures import Cause, Failure
from agents.providers.schemas import Exchange, Function, FunctionCall, Prompt, Reply
from channels_core.errors import Invalid
from tests.support.models import (
    KEY,
    Answer,
    RawResponse,
    gemini_error,
    quota_error,
    says,
    signature,
)
from tests.support.services import free_port

GEMINI, LOCAL = "gemini-4-hydrogen", "openai:qwen3:8b"
both = pytest.mark.parametrize("name", [GEMINI, LOCAL])
PROMPT = Prompt(
    "You are ada, an agent.", "Hello", functions=[Function("f", "", {"type": "object"})]
)


def failure_of(name, prompt=PROMPT):
    with pytest.raises(Failure) as raised:
        call_model(find_model(name), prompt)
    return raised.value


def coded(status, code, message, **more):
    return RawResponse(status, {"error": {"code": code, "message": message, **more}})


@both
def test_a_reply_gives_its_text_calls_and_tokens(model, name):
    model.script = lambda asked: Answer("Thinking aloud") + says("안녕\0")
    reply = call_model(find_model(name), PROMPT)
    assert reply.text == "Thinking aloud"
    assert [(c.name, c.arguments["body"]) for c in reply.calls] == [("send_message", "안녕\ufffd")]
    assert reply.tokens == (100, 20, 5)


def test_gemini_gets_the_key_in_a_header_and_no_sampling_settings(model):
    call_model(find_model(GEMINI), PROMPT)
    call_model(find_model("gemini-flash-latest"), PROMPT)
    pinned, alias = model.asked
    assert pinned.path == f"/v1/models/{GEMINI}:generateContent"
    assert alias.path.startswith("/v1beta/")
    assert pinned.headers["x-goog-api-key"] == KEY
    assert pinned.body["generationConfig"] == {"maxOutputTokens": 32768}


def test_an_openai_server_is_told_to_store_nothing(model):
    call_model(find_model(LOCAL), PROMPT)
    assert (model.asked[0].body["store"], model.asked[0].model) == (False, "qwen3:8b")


def test_a_thought_signature_goes_back_unchanged_after_being_stored(model):
    model.script = lambda asked: says("one") + says("two")
    text, made, native = json.loads(json.dumps(call_model(find_model(GEMINI), PROMPT)))[:3]
    stored = Reply(text, [FunctionCall(*call) for call in made], native)
    call_model(
        find_model(GEMINI), PROMPT._replace(earlier=[Exchange("Hi", stored, [{"n": 1}, {"n": 2}])])
    )
    first, second = model.asked
    returned = second.body["contents"][1]["parts"][0]["thoughtSignature"]
    assert returned.replace("_", "/").replace("-", "+") == signature(first)
    assert second.results == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    ("name", "fault", "cause", "delay"),
    [
        (GEMINI, gemini_error(402, "Your prepayment credits are depleted."), "no_credit", None),
        (GEMINI, gemini_error(429, "Your prepayment credits are depleted."), "no_credit", None),
        (GEMINI, gemini_error(429, "It exceeded its monthly spending cap."), "spending_cap", None),
        (GEMINI, quota_error("PerMinute", "PerDay", message="limit: 0, m"), "no_quota", 20_000),
        (GEMINI, quota_error("PerMinute", "PerDay", delay="8s"), "daily_quota", 8000),
        (GEMINI, quota_error("PerMinute", delay="1.5s"), "rate_limit", 1500),
        (GEMINI, gemini_error(429, "Please retry in 4h32m59s."), "rate_limit", 16_379_000),
        (GEMINI, gemini_error(429, "Resource has been exhausted"), "rate_limit", None),
        (
            GEMINI,
            coded(429, "rate_limit_exceeded", "limit: 20 requests per day"),
            "daily_quota",
            None,
        ),
        (GEMINI, coded(429, "too_many_requests", "limit: 0 per minute"), "no_quota", None),
        (GEMINI, coded(429, "quota_exceeded", "No more"), "daily_quota", None),
        (GEMINI, gemini_error(503, "The model is overloaded."), "unavailable", None),
        (GEMINI, RawResponse(502, b"<html>Bad gateway</html>"), "unavailable", None),
        (GEMINI, gemini_error(400, "API key not valid. Please pass a valid one."), "bad_key", None),
        (GEMINI, gemini_error(404, "models/x is not found"), "rejected", None),
        (GEMINI, RawResponse(200, {"promptFeedback": {"blockReason": "SAFETY"}}), "blocked", None),
        (GEMINI, Answer("half", finish="CONTINUATION"), "cut_off", None),
        (GEMINI, Answer(finish="MALFORMED_FUNCTION_CALL"), "malformed", None),
        (GEMINI, RawResponse(200, {}), "empty", None),
        (LOCAL, coded(429, None, "Pay", type="insufficient_quota"), "no_credit", None),
        (LOCAL, coded(429, "project_spend_limit_exceeded", "Cap"), "spending_cap", None),
        (
            LOCAL,
            RawResponse(429, {"error": "you reached your weekly usage limit"}),
            "daily_quota",
            None,
        ),
        (
            LOCAL,
            RawResponse(429, {"error": {"code": "slow_down"}}, {"Retry-After": 7}),
            "rate_limit",
            7000,
        ),
        (LOCAL, coded(401, "invalid_api_key", "Incorrect API key"), "bad_key", None),
        (LOCAL, coded(503, 503, "Loading model", type="unavailable_error"), "unavailable", None),
        (LOCAL, coded(400, 400, "Too long", type="exceed_context_size_error"), "too_long", None),
        *(
            (name, answer, cause, None)
            for name in (GEMINI, LOCAL)
            for answer, cause in [
                (Answer("half a sen", finish="MAX_TOKENS"), "cut_off"),
                (Answer(finish="SAFETY"), "blocked"),
                (Answer(" \n"), "empty"),
                (Answer("\u200b"), "empty"),
                (RawResponse(200, b"not JSON"), "malformed"),
            ]
        ),
    ],
)
def test_each_failure_has_its_cause_after_one_request(model, name, fault, cause, delay):
    model.script = lambda asked: fault
    failure = failure_of(name)
    assert (failure.cause, failure.delay, len(model.asked)) == (cause, delay, 1)


@both
def test_a_silent_server_times_out(model, name):
    model.script = lambda asked: time.sleep(2) or Answer("late")
    assert failure_of(name, PROMPT._replace(timeout=100)).cause is Cause.TIMEOUT


@both
def test_a_closed_port_is_a_transient_failure(model, monkeypatch, name):
    for variable in ("GOOGLE_GEMINI_BASE_URL", "OPENAI_BASE_URL"):
        monkeypatch.setenv(variable, f"http://127.0.0.1:{free_port()}")
    assert failure_of(name).cause is Cause.UNAVAILABLE


def test_a_key_that_the_server_repeats_is_hidden(model):
    model.script = lambda asked: gemini_error(403, f"Consumer {KEY} has been suspended.")
    assert failure_of(GEMINI).detail == "HTTP 403: Consumer [key] has been suspended."


@both
def test_a_redirect_is_not_followed(model, name):
    model.script = lambda asked: RawResponse(307, {}, {"Location": f"{model.url}{asked.path}"})
    assert (failure_of(name).cause, len(model.asked)) == (Cause.REJECTED, 1)


def test_a_named_server_gets_only_its_own_key(model, monkeypatch, hosted_yaml):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-openai-only")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "authorization: Bearer for-openai-only\nX-Key: for-openai-only"
    )
    monkeypatch.setenv("LAB_KEY", "for-the-lab")
    address = f"url: '{model.url}/v1'"
    hosted_yaml.write_text(
        f"models: {{open: {{{address}}}, lab: {{{address}, key_variable: LAB_KEY}}}}"
    )
    call_model(find_model("open:m"), PROMPT)
    call_model(find_model("lab:m"), PROMPT)
    assert [a.headers["Authorization"] for a in model.asked] == [
        "Bearer none",
        "Bearer for-the-lab",
    ]
    assert "for-openai-only" not in str([dict(asked.headers) for asked in model.asked])


def test_an_empty_base_url_means_openais_own(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    server = find_model("openai:m").server
    assert openai_compatible._client(server.name, server.url, "k").base_url.host == "api.openai.com"


@pytest.mark.parametrize(
    "name", ["../files", "gemini?key=1", "http://127.0.0.1/x", "openai:", "llama3:8b"]
)
def test_a_models_name_cannot_choose_an_address(name):
    with pytest.raises(Invalid, match="model: "):
        find_model(name)


ODD = {"snake_case": None, "camelCase": [], "parts": [{"text": 1.5}], "$ref": "안녕"}
SCHEMA = {"type": "object", "properties": {"a_b": {"default": None}}, "x-own": True, "$defs": {}}


def replay(model, name, response):
    """The request that follows `response`, once that has been stored as JSON."""
    model.script = lambda asked: RawResponse(200, response)
    prompt = PROMPT._replace(functions=[Function("f", "Does f.", SCHEMA)])
    text, made, native = json.loads(json.dumps(call_model(find_model(name), prompt)))[:3]
    stored = Reply(text, [FunctionCall(*call) for call in made], native)
    call_model(find_model(name), prompt._replace(earlier=[Exchange("Hi", stored, [ODD])]))
    return model.asked[-1].body


def test_gemini_gets_its_own_parts_and_free_form_json_back_unchanged(model):
    parts = [
        {"text": "Let me see", "thought": True, "thoughtSignature": "__4AAQ=="},
        {"functionCall": {"id": "c1", "name": "f", "args": ODD}, "thoughtSignature": "__4AAg=="},
    ]
    newer = [part | {"fromLater": 1} for part in parts]  # the SDK drops a field that it lacks
    body = replay(model, GEMINI, {"candidates": [{"content": {"parts": newer}}]})
    declared = {"name": "f", "description": "Does f.", "parameters_json_schema": SCHEMA}
    result = {"functionResponse": {"id": "c1", "name": "f", "response": ODD}}
    assert body == {
        "contents": [
            {"role": "user", "parts": [{"text": "Hi"}]},
            {"role": "model", "parts": parts},
            {"role": "user", "parts": [result]},
            {"role": "user", "parts": [{"text": "Hello"}]},
        ],
        "systemInstruction": {"role": "user", "parts": [{"text": PROMPT.instructions}]},
        "tools": [{"functionDeclarations": [declared]}],
        "generationConfig": {"maxOutputTokens": 32768},
    }


def test_a_stored_field_that_the_gemini_sdk_does_not_know_is_left_out(model):
    stored = Reply("So", [], {"role": "model", "parts": [{"text": "So", "fromLater": 1}]})
    call_model(find_model(GEMINI), PROMPT._replace(earlier=[Exchange("Hi", stored, [])]))
    assert model.asked[0].body["contents"][1] == {"role": "model", "parts": [{"text": "So"}]}


def test_an_openai_server_gets_its_own_calls_back_with_their_unknown_fields(model):
    function = {"name": "f", "arguments": json.dumps(ODD, ensure_ascii=False)}
    call = {"id": "c1", "type": "function", "function": function, "extra_content": ODD}
    body = replay(model, LOCAL, {"choices": [{"message": {"tool_calls": [call]}}]})
    assert body["messages"] == [
        {"role": "system", "content": PROMPT.instructions},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": function["arguments"]},
        {"role": "user", "content": "Hello"},
    ]
    declared = {"name": "f", "description": "Does f.", "parameters": SCHEMA}
    assert body["tools"] == [{"type": "function", "function": declared}]
