import logging
import socket
from datetime import UTC, datetime
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from lineage_assets.connectors.notifications.mail import Mailbox
from lineage_assets.connectors.notifications.options import Smtp
from lineage_assets.connectors.notifications.webhook import Webhook, payload
from lineage_assets.model.codec import encode
from lineage_assets.model.delivery import Reply
from lineage_assets.model.notice import Breakage, Casualty, Notice
from tests.delivery.receiver import Receiver
from tests.sync.current.shop import NO_TAX, SOURCES, Shop


def notice(name="tax", count=1):
    broken = Breakage("raw.orders", name, "sql:tables", (Casualty(name, name, (name,), name),) * count)
    return Notice("abc", datetime(2026, 1, 1, tzinfo=UTC), (broken,) * count)


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as started:
        yield started


class Postbox:
    def __init__(self):
        self.letters, self.refusals = [], {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.letters.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    def mailbox(self, security="none"):
        settings = {
            "host": "127.0.0.1",
            "port": self.port,
            "security": security,
            "from": "lineage@example.com",
        }
        return Mailbox(Smtp.model_validate(settings), "a@example.com")


@pytest.fixture
def postbox():
    box = Postbox()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        box.port = probe.getsockname()[1]
    server = Controller(
        box, hostname="127.0.0.1", port=box.port, ready_timeout=60, server_hostname="localhost"
    )
    server.start()
    yield box
    server.stop()


def test_a_name_can_neither_ping_nor_link_nor_leave_its_quotes():
    text = payload(notice("`<!channel> @here <https://example.com|a> www.example.com &lt;\n*b*"))["text"]
    assert not any(live in text for live in ("<", ">", "@here", "://", "www.", "\n*b*"))
    assert "&amp;lt;" in text
    assert not any("channel" in outside for outside in text.split("`")[::2])


def test_a_long_notice_is_cut_and_says_so():
    text = payload(notice("x" * 999, 60))["text"]
    assert len(text) < 16_000
    assert "and 50 more" in text
    assert "60 columns or datasets" in text


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (200, Reply.ACCEPTED),
        (302, Reply.MISCONFIGURED),
        (400, Reply.REJECTED),
        (404, Reply.MISCONFIGURED),
        (429, Reply.UNAVAILABLE),
        (500, Reply.UNAVAILABLE),
    ],
)
def test_what_a_webhooks_answer_means(receiver, caplog, status, reply):
    caplog.set_level(logging.DEBUG)
    receiver.answer = lambda _: (status, {"Location": "/login", "Retry-After": "7"}, "at /s3cr3t")
    receipt = Webhook(f"{receiver.url}/s3cr3t").send(encode(notice()))
    assert (receipt.reply, receipt.retry_after) == (reply, 7 if reply is Reply.UNAVAILABLE else None)
    assert "s3cr3t" not in receipt.reason + caplog.text


def test_a_webhook_that_hangs_up_is_not_asked_again_at_once(receiver):
    receiver.answer = lambda _: None
    receipt = Webhook(receiver.url).send(encode(notice()))
    assert (receipt.reply, receipt.retry_after) == (Reply.UNAVAILABLE, 60)


def test_a_variable_that_holds_no_url_is_not_quoted():
    receipt = Webhook("s3cr3t").send(encode(notice()))
    assert (receipt.reply, "s3cr3t" in receipt.reason) == (Reply.MISCONFIGURED, False)


def test_a_name_cannot_add_a_header_to_a_letter(postbox):
    name = "größe\r\nBcc: b@example.com =?utf-8?q?=0A?="
    assert postbox.mailbox().send(encode(notice(name))).reply is Reply.ACCEPTED
    [(recipients, letter)] = postbox.letters
    assert (recipients, letter["Bcc"], letter.get_content_type()) == (["a@example.com"], None, "text/plain")
    assert letter["Subject"].startswith("Breaking change: raw.orders.größe Bcc:")


def test_a_server_with_no_tls_gets_nothing_unless_that_was_allowed(postbox):
    assert postbox.mailbox("starttls").send(encode(notice())).reply is Reply.MISCONFIGURED
    assert postbox.letters == []


def test_each_recipient_gets_one_letter_whatever_becomes_of_the_others(postbox, tmp_path):
    notify = f"""\
notify:
  fallback: {{email: [a@example.com, busy@example.com, nobody@example.com]}}
  smtp: {{host: 127.0.0.1, port: {postbox.port}, security: none, from: lineage@example.com}}
"""
    shop = Shop(tmp_path, None).write({"lineage.yaml": SOURCES + notify})
    shop.refresh()
    postbox.refusals = {"busy@example.com": "450 Later", "nobody@example.com": "550 No such user"}
    _, aftermath = shop.write({"tables/orders.sql": NO_TAX}).refresh()
    del postbox.refusals["busy@example.com"]
    shop.refresh()

    assert [recipients for recipients, _ in postbox.letters] == [["a@example.com"], ["busy@example.com"]]
    assert [one.parked for one in aftermath.deliveries.values()] == [1]
    assert "mart.totals (owned by team:Finance)" in postbox.letters[0][1].get_content()
