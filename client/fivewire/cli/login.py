import sys
from getpass import getpass

from fivewire.cli.command import Invocation, command, read_text
from fivewire.cli.credentials import login_file, store_login
from fivewire.cli.terminal import one_line
from fivewire.client import Client
from fivewire.errors import Misconfigured
from fivewire.settings import token_type


@command
def login(run: Invocation) -> None:
    """Check a human's token and store it, readable only by you. Asks for it, or reads it in."""
    options = run.parse()
    asks = sys.stdin.isatty() and not options.token_file
    token = (getpass("Your token: ") if asks else read_text(options.token_file or "-")).strip()
    if token_type(token) != "human":
        raise Misconfigured("Only a human logs in. This token belongs in FIVEWIRE_TOKEN.")
    with Client(options.url, token, retry_for=0) as client:
        me, url = client.briefing(), client.address.url
    store_login(url, token)
    run.show(
        {"name": me.name, "team": me.team, "url": url, "file": str(login_file())},
        one_line(f"Logged in as {me.name} of {me.team}. The token is in {login_file()}."),
    )


@command
def logout(run: Invocation) -> None:
    """Forget the stored token. It stays valid until it is revoked in the team's settings."""
    run.parse()
    login_file().unlink(missing_ok=True)
    run.show({"logged_in": False}, "Logged out.")
