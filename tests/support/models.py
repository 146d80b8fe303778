"""A stand-in for a model's server, which the real SDKs talk to: Gemini's format and OpenAI's.

    with StandIn(lambda asked: says("Hello") + ends()) as model:
        server = own_server(**model.environment)

A script gets each request as an `Asked`, and returns an `Answer` or a `Fault`. It runs on the
request's own thread, so it may sleep, or wait for the test.
"""

import base64
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "stand-in-key-4f1c9e"
_OPENAI_FINISH = {"STOP": "stop", "MAX_TOKENS": "length", "SAFETY": "content_filter"}


@dataclass
class Answer:
    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments)
    finish: str = "STOP"

    def __add__(self, other):
        return Answer(self.text + other.text, self.calls + other.calls, other.finish)


@dataclass
class RawResponse:
    """Any status and body, sent as they are."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def calls(name, **arguments):
    return Answer(calls=[(name, arguments)])


def says(body, to="@peers", kind="info", **more):
    return calls("send_message", to=to, kind=kind, body=body, **more)


def ends(**more):
    return calls("end_turn", decision="end", **more)


def continues(**more):
    return calls("end_turn", decision="continue", **more)


def gemini_error(status, message, *details):
    names = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 503: "UNAVAILABLE"}
    error = {"code": status, "message": message, "status": names.get(status, "RESOURCE_EXHAUSTED")}
    return RawResponse(status, {"error": error | ({"details": details} if details else {})})


def quota_error(*quotas, delay="20s", message="You exceeded your current quota."):
    kind = "type.googleapis.com/google.rpc."
    violations = [{"quotaId": f"GenerateRequests{quota}PerProjectPerModel"} for quota in quotas]
    return gemini_error(
        429,
        message,
        {"@type": f"{kind}QuotaFailure", "violations": violations},
        {"@type": f"{kind}RetryInfo", "retryDelay": delay},
    )


def in_order(*answers):
    """A script that gives these one after another, and then says "end"."""
    left = iter(answers)
    return lambda asked: next(left, ends())


class ModelRequest:
    """One request, read the same way from either format."""

    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        self.is_gemini = ":generateContent" in path
        if self.is_gemini:
            self.model = re.search(r"models/(.*):", path)[1]
            self.instructions = body.get("systemInstruction", {"parts": [{"text": ""}]})["parts"][
                0
            ]["text"]
            parts = [p for c in body["contents"] if c["role"] == "user" for p in c["parts"]]
            self.texts = [part["text"] for part in parts if "text" in part]
            self.results = [p["functionResponse"]["response"] for p in parts if "text" not in p]
        else:
            said = {role: [] for role in ("system", "user", "assistant", "tool")}
            for message in body["messages"]:
                said[message["role"]].append(message["content"])
            self.model, self.instructions = body["model"], "".join(said["system"])
            self.texts, self.results = said["user"], [json.loads(each) for each in said["tool"]]
        named = re.match(r"You are (\S+),", self.instructions)
        self.agent = named and named[1]
        self.news = self.texts[-1]
        self.everything = "\n".join([self.instructions, *self.texts])

    def lost_a_signature(self):
        spoken = [
            content["parts"] for content in self.body["contents"] if content["role"] == "model"
        ]
        firsts = [
            next((part for part in parts if "functionCall" in part), None) for parts in spoken
        ]
        return any(part and "thoughtSignature" not in part for part in firsts)


class StandIn(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def __init__(self, script=lambda asked: ends()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.asked = []
        self.count_tokens = None  # a function of a text; without one, every call costs the same
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *problem):
        self.shutdown()
        self.server_close()

    def answer(self, asked):
        self.asked.append(asked)
        if asked.is_gemini and asked.lost_a_signature():
            return gemini_error(400, "Function call is missing a thought_signature.")
        answer = self.script(asked)
        if isinstance(answer, RawResponse):
            return answer
        asked.tokens = (100, 20)
        if self.count_tokens:
            texts = (json.dumps(part, ensure_ascii=False) for part in (asked.body, vars(answer)))
            asked.tokens = tuple(map(self.count_tokens, texts))
        return RawResponse(200, (_as_gemini if asked.is_gemini else _as_openai)(asked, answer))


def signature(asked):
    """Bytes that are not text, as a real one is."""
    return base64.b64encode(b"\xff\xfe\x00" + bytes([len(asked.texts) % 256])).decode()


def _as_gemini(asked, answer):
    parts = [{"functionCall": {"name": name, "args": args}} for name, args in answer.calls]
    if parts:
        parts[0]["thoughtSignature"] = signature(asked)
    parts = [{"text": answer.text}] * bool(answer.text) + parts
    return {
        "candidates": [
            {"content": {"role": "model", "parts": parts}, "finishReason": answer.finish}
        ],
        "usageMetadata": {
            "promptTokenCount": asked.tokens[0],
            "candidatesTokenCount": asked.tokens[1],
            "thoughtsTokenCount": 5,
        },
        "modelVersion": f"{asked.model}-001",
    }


def _as_openai(asked, answer):
    made = [
        {
            "id": f"call_{len(asked.texts)}_{place}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": args if isinstance(args, str) else json.dumps(args),
            },
        }
        for place, (name, args) in enumerate(answer.calls)
    ]
    message = {"role": "assistant", "content": answer.text or None, "tool_calls": made or None}
    finish = "tool_calls" if made and answer.finish == "STOP" else _OPENAI_FINISH[answer.finish]
    given, written = asked.tokens[0], asked.tokens[1] + 5
    usage = {"prompt_tokens": given, "completion_tokens": written, "total_tokens": given + written}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": asked.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage | {"completion_tokens_details": {"reasoning_tokens": 5}},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.answer(ModelRequest(self.path, self.headers, body))
        raw = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        try:
            self.send_response(reply.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(raw)}
            for name, value in (headers | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(raw)
        except OSError:  # the caller was killed, or gave up
            self.close_connection = True

    def log_message(self, *arguments):
        pass
