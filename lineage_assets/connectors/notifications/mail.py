"""E-mail over SMTP, as plain text."""

import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import format_datetime

from lineage_assets.connectors.notifications.options import Smtp
from lineage_assets.connectors.notifications.wording import one_line, paragraphs
from lineage_assets.model.codec import decode
from lineage_assets.model.delivery import Receipt, Reply
from lineage_assets.model.notice import Notice

_TIMEOUT = 10.0
_MOST = 100
_PORTS = {"starttls": 587, "tls": 465, "none": 25}


@dataclass(frozen=True, slots=True)
class Mailbox:
    """One recipient, so that a server which refuses one address neither loses nor repeats the others."""

    server: Smtp
    address: str

    @property
    def label(self) -> str:
        return self.address

    def send(self, body: str) -> Receipt:
        try:
            message = self._message(decode(Notice, body))
        except ValueError:
            return Receipt(Reply.REJECTED, "The notice is damaged.")
        try:
            self._transmit(message)
        except smtplib.SMTPRecipientsRefused as error:
            return _refused(*error.recipients[self.address], final=Reply.REJECTED)
        except smtplib.SMTPDataError as error:
            return _refused(error.smtp_code, error.smtp_error, Reply.REJECTED)
        except smtplib.SMTPAuthenticationError as error:
            return _refused(error.smtp_code, "The user name or password was refused.", Reply.MISCONFIGURED)
        except smtplib.SMTPResponseException as error:
            return _refused(error.smtp_code, error.smtp_error, Reply.MISCONFIGURED)
        except (smtplib.SMTPNotSupportedError, ssl.SSLError) as error:
            return Receipt(Reply.MISCONFIGURED, f"Check `security` and `port`: {one_line(str(error))}")
        except UnicodeError:
            return Receipt(Reply.MISCONFIGURED, "The SMTP host, user name and password must be ASCII.")
        except OSError as error:
            return Receipt(Reply.UNAVAILABLE, f"No answer: {one_line(str(error))}")
        return Receipt(Reply.ACCEPTED)

    def _transmit(self, message: EmailMessage) -> None:
        server = self.server
        port = server.port or _PORTS[server.security]
        session = (
            smtplib.SMTP_SSL(server.host, port, timeout=_TIMEOUT, context=ssl.create_default_context())
            if server.security == "tls"
            else smtplib.SMTP(server.host, port, timeout=_TIMEOUT)
        )
        with closing(session):
            if server.security == "starttls":
                session.starttls(context=ssl.create_default_context())
            if server.username and server.password:
                session.login(server.username, server.password.get_secret_value())
            session.send_message(message, server.sender, [self.address])
            with suppress(OSError):  # The message has been accepted, however the goodbye goes.
                session.quit()

    def _message(self, notice: Notice) -> EmailMessage:
        message = EmailMessage()
        message["From"], message["To"] = self.server.sender, self.address
        # `=?` would start an encoded word, which can hold any character.
        message["Subject"] = one_line(notice.title).replace("=?", "= ?")
        message["Date"] = format_datetime(notice.at)
        message["Message-ID"] = f"<{notice.id}@{self.server.sender.partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content("\n\n".join(paragraphs(notice, str, _MOST)), cte="quoted-printable")
        return message


def _refused(code: int, text: bytes | str, final: Reply) -> Receipt:
    said = text.decode(errors="replace") if isinstance(text, bytes) else text
    return Receipt(final if code >= 500 else Reply.UNAVAILABLE, f"SMTP {code} {one_line(said)}")
