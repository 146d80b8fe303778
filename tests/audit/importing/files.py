"""Small transcripts of our own."""

import io
import json
import zipfile

from audit.importing.files import File
from audit.importing.formats import read_transcript
from audit.importing.planning import plan
from audit.importing.storing import store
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


def imported(transcript, name="past", fix=None):
    return store(plan(transcript, name, "admin", fix), "log.json")


def log_of(team):
    return [entry for page in log_pages(team.pk) for entry in page]


def messages_of(team):
    return [entry for entry in log_of(team) if entry.status != Status.RECORD]
