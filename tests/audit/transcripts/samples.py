"""Small transcripts of our own."""

import io
import json
import zipfile

from audit.services.imports import import_team
from audit.transcripts.files import File
from audit.transcripts.formats.detection import read_transcript
from audit.transcripts.plan import plan_import
from channels_core.log.history import log_pages
from channels_core.vocabulary import Status

MAGENTIC = {
    "history": [
        {"role": "human", "content": "Find the ferry times."},
        {"role": "Orchestrator (thought)", "content": "The harbour site should list them."},
        {"role": "Orchestrator (-> Web Surfer)", "content": "Open the harbour site."},
        {"role": "Web Surfer", "content": "Ferries leave hourly."},
    ]
}


def mail(sender, text, second, **more):
    return {"from": sender, "text": text, "timestamp": f"2026-03-01T10:00:{second:02}Z", **more}


FOLDER = {
    "config.json": {
        "leadAgentId": "boss@t",
        "members": [
            {"agentId": "boss@t", "name": "boss"},
            {"agentId": "ann@t", "name": "ann", "prompt": "Write the parser."},
        ],
    },
    "inboxes/ann.json": [
        mail("boss", "Start with dates.", 1),
        mail("bob", '{"type":"task_assignment","subject":"Do mine"}', 3),
        mail("ann", '{"type":"task_assignment","subject":"Own task"}', 4),
    ],
    "inboxes/boss.json": [mail("ann", "The key is hunter2.", 2, summary="key hunter2")],
}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(f"team/{name}", data if isinstance(data, bytes) else json.dumps(data))
    return packed.getvalue()


def read(data):
    content = data if isinstance(data, bytes) else json.dumps(data).encode()
    return read_transcript([File("log.json", content)])


def imported(transcript, name="past", overrides=None):
    return import_team(plan_import(transcript, name, "admin", overrides), "log.json")


def log_of(team):
    return [entry for page in log_pages(team.pk) for entry in page]


def messages_of(team):
    return [entry for entry in log_of(team) if entry.status != Status.RECORD]
