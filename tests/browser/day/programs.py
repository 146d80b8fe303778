"""What an operator runs in a terminal, as real processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = """
from fivewire import Agent

with Agent() as agent:
    goal = agent.next_message(wait=30)
    agent.ack(goal)
    agent.report_usage(tokens=900)
    agent.send("@supervisor", "done", f"Did this: {goal.body}", reply_to=goal.seq)
"""


class Terminal:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder

    def run(self, command, given=None):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
        environment = {"HOME": self.folder.parent, "PATH": path}
        options = {"cwd": self.folder, "env": environment, "capture_output": True, "text": True}
        done = subprocess.run(command, shell=True, input=given, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout


class ClaudeCode(Terminal):
    """Runs the hooks that `fivewire connect claude` installed, with the CLI's events."""

    def hook(self, event, **fields):
        hooks = json.loads((self.folder / ".claude/settings.local.json").read_text())["hooks"]
        common = {"hook_event_name": event, "session_id": "today", "cwd": str(self.folder)}
        response = self.run(hooks[event][0]["hooks"][0]["command"], json.dumps(common | fields))
        return json.loads(response or "{}").get("hookSpecificOutput", {})

    def starts(self):
        """What its model is told."""
        return self.hook("SessionStart", source="startup").get("additionalContext", "")

    def refusal(self, tool, **given):
        """Why it may not use a tool, or None."""
        response = self.hook("PreToolUse", tool_name=tool, tool_input=given)
        denied = response.get("permissionDecision") == "deny"
        return response["permissionDecisionReason"] if denied else None

    def between_tools(self):
        """What goes into its next model request."""
        return self.hook("PostToolBatch", tool_calls=[]).get("additionalContext", "")
