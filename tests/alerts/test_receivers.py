import email.policy
import socket
import socketserver
import threading

import pytest

from alerts import ssrf, transport
from alerts.schemas import NewReceiver
from alerts.selectors import list_receivers
from alerts.services.receivers import add_receiver, send_test_notification
from alerts.tasks import watch_teams
from channels_core.errors import Forbidden, Invalid
from channels_core.models import LogRow
from tests.alerts.desk import failure, ruff

SLACK = f"slack://T00000000/B00000000/{'x' * 24}"


@pytest.fixture
def allowed(settings):
    settings.PRIVATE_RECEIVERS = True


@pytest.fixture
def resolver(monkeypatch):
    """Every name resolves to loopback, where only the test's own service listens."""

    def resolve(host, port, *arguments, **options):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port or 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setenv("no_proxy", "*")


def add(desk, url, name="chat", member="owner", **options):
    given = NewReceiver(name=name, url=url, **options)
    add_receiver(desk.roster, desk.actor(member), given)


def test_only_an_admin_adds_a_receiver(desk, service, allowed):
    with pytest.raises(Forbidden):
        add(desk, service.url, member="operator")


def test_a_failure_is_visible_masked_and_retried_with_backoff(desk, service, allowed, caplog):
    add(desk, service.url)
    service.status = 500
    desk.post(failure())
    desk.wait(seconds=16)
    watch_teams()
    [shown] = desk.read(list_receivers)
    assert (len(service.received), shown["failures"]) == (3, 3)
    assert "500" in shown["last_error"]
    assert "The receiver chat of shop failed" in caplog.text
    assert desk.firing()[0].startswith("Notifications are not reaching chat")
    assert "s3cr3t" not in f"{shown} {caplog.text} {list(LogRow.objects.values())}"
    service.status = 200
    desk.wait(seconds=20)
    watch_teams()
    assert "main is red" in service.received[-1]["message"]
    assert desk.read(list_receivers)[0]["waiting"] == 0
    assert desk.firing() == ["main is red"]


def test_a_receiver_gets_only_what_it_asked_for(desk, service, allowed):
    desk.configure(rules=[{"match": {"type": "build.failed"}, "escalate_after": "5m"}])
    add(desk, service.url, escalations_only=True)
    desk.post(failure())
    desk.post(ruff(50))
    desk.wait(minutes=60)
    assert service.titles() == ["[shop] Escalated: main is red"]


def test_mentions_and_links_arrive_as_text(desk, service, allowed):
    add(desk, service.url)
    markup = ["<!channel>", "x@everyone", "<@U1>", "@bob", "[safe](link)", "<link|safe>"]
    desk.post(failure(" ".join(markup), body=" ".join([*markup, "a@example.com"])))
    desk.wait()
    [sent] = service.received
    assert not any(piece in sent["title"] + sent["message"] for piece in markup)
    assert " ".join(markup) in sent["title"].replace("\u200b", "")
    assert "a@example.com" in sent["message"]


def test_slack_gets_text_that_mentions_nobody(desk, service, allowed, monkeypatch):
    hooks = f"http://127.0.0.1:{service.server_port}/services"
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", hooks)
    service.answer = b"ok"
    add(desk, SLACK)
    desk.post(failure("<!channel> red", body="<@U1> & <https://evil.example|docs> 日本"))
    desk.wait()
    [shown] = service.received[0]["attachments"]
    assert shown["title"].replace("\u200b", "") == "[shop] &lt;!channel&gt; red"
    assert "&lt;@U1&gt; &amp; &lt;https://evil.example|docs&gt; 日本" in shown["text"].replace(
        "\u200b", ""
    )
    assert desk.read(list_receivers)[0]["waiting"] == 0


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                mail = b"".join(iter(self.rfile.readline, b".\r\n")).replace(b"\n..", b"\n.")
                self.server.mail.append(email.message_from_bytes(mail, policy=email.policy.default))
            self.wfile.write(b"250 ok\r\n")


def test_mail_arrives_as_plain_text_with_no_header_of_the_senders(desk, allowed):
    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as smtp:
        smtp.mail, port = [], smtp.server_address[1]
        add(desk, f"mailto://127.0.0.1:{port}?from=fivewire@example.com&to=ops@example.com")
        threading.Thread(target=smtp.handle_request, daemon=True).start()
        desk.post(failure("日本 is red\r\nBcc: x@example.com", body="<b>bold</b>\n.\nend"))
        desk.wait()
    [mail] = smtp.mail
    assert (mail["Subject"], mail["Bcc"]) == ("[shop] 日本 is red Bcc: x@example.com", None)
    assert mail.get_content_type() == "text/plain"
    assert mail.get_content().replace("\u200b", "").split()[-3:] == ["<b>bold</b>", ".", "end"]


def test_a_redirect_is_a_failure_and_is_not_followed(desk, service, allowed):
    add(desk, f"{service.url}?redirect=yes")
    service.status = 307
    assert "307" in send_test_notification(desk.roster, desk.actor("owner"), "chat")
    assert len(service.received) == 1


def test_a_name_that_resolves_privately_is_refused_when_added(desk, service, resolver):
    with pytest.raises(Invalid, match="FIVEWIRE_PRIVATE_RECEIVERS"):
        add(desk, f"json://chat.example:{service.server_port}/hook")


@pytest.mark.parametrize(
    "url",
    [
        "json://chat.example:{port}/hook",
        "gotify://chat.example:{port}/token",
        "mailto://user:password@chat.example:{port}",
    ],
)
def test_a_name_that_resolves_privately_is_refused_when_sending(service, resolver, url):
    assert (
        transport.send(url.format(port=service.server_port), "a", "b", "info")
        == ssrf.PRIVATE_ADDRESS_ERROR
    )
    assert service.received == []


@pytest.mark.parametrize("address", ["10.0.0.1", "100.64.0.1", "fd00::1", "::ffff:10.0.0.1", "::"])
def test_private_addresses_are_known_in_each_spelling(address):
    assert not ssrf.is_public(address)
    assert ssrf.is_public("93.184.216.34")


@pytest.mark.parametrize("url", ["syslog://", "dbus://", "macosx://", "nonsense", "slack://short"])
def test_a_url_that_is_local_or_unusable_is_refused_unquoted(allowed, url):
    with pytest.raises(Invalid) as refusal:
        transport.describe_url(url)
    assert url not in refusal.value.detail


def test_a_url_cannot_name_a_file_on_the_server(tmp_path):
    template = tmp_path / "template.json"
    template.write_text("{}")
    with pytest.raises(Invalid):
        transport.describe_url(f"{SLACK}?template={template}")


def test_a_token_in_the_place_of_the_host_is_not_shown():
    assert transport.describe_url(SLACK) == "Slack"
