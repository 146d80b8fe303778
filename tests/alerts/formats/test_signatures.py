import base64
import hmac

import pytest

from alerts.formats.signatures import delivery_id, verify_signature

BODY = b'{"zen": "x"}'
NOW = 1_800_000_000


def github(secret):
    return {"X-Hub-Signature-256": "sha256=" + hmac.new(secret, BODY, "sha256").hexdigest()}


def gitlab(key):
    signature = base64.b64encode(hmac.digest(key, b"m1.%d." % NOW + BODY, "sha256")).decode()
    return {
        "Webhook-Id": "m1",
        "Webhook-Timestamp": str(NOW),
        "Webhook-Signature": f"v1,old v1,{signature}",
    }


def basic(password):
    return {"Authorization": "Basic " + base64.b64encode(b"ops:" + password).decode()}


@pytest.mark.parametrize(
    ("source", "secret", "sign"),
    [
        ("github", "key", github),
        ("gitlab", "whsec_a2V5", gitlab),
        ("gitlab", "key", lambda secret: {"X-Gitlab-Token": secret.decode()}),
        ("grafana", "key", basic),
        ("alertmanager", "key", lambda secret: {"authorization": f"bearer {secret.decode()}"}),
    ],
)
def test_only_the_right_secret_is_accepted(source, secret, sign):
    assert verify_signature(source, secret, sign(b"key"), BODY, now=NOW)
    assert not verify_signature(source, secret, sign("kéy".encode()), BODY, now=NOW)
    assert not verify_signature(source, secret, {}, BODY, now=NOW)
    assert not verify_signature(source, "", sign(b""), BODY, now=NOW)


def test_a_changed_body_or_a_stale_signature_is_refused():
    assert not verify_signature("github", "key", github(b"key"), BODY + b" ", now=NOW)
    assert not verify_signature("gitlab", "whsec_a2V5", gitlab(b"key"), BODY + b" ", now=NOW)
    assert not verify_signature("gitlab", "whsec_a2V5", gitlab(b"key"), BODY, now=NOW + 301)


def test_the_delivery_id_comes_from_the_sources_own_header():
    headers = {"X-GitHub-Delivery": "a", "Idempotency-Key": "b"}
    found = [delivery_id(source, headers) for source in ("github", "gitlab", "grafana")]
    assert found == ["a", "b", None]
