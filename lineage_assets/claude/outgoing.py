"""What is taken out of text before it is sent: secrets, and rows of data. Lines do not move."""

import re
from typing import Any

from lineage_assets.claude.rows import without_rows
from lineage_assets.model.secrets import MASK, redact

_SECRET_WORD = (
    r"(?:passw(?:or)?d|passphrase|pwd|(?<![a-z])pass|secret|token|(?:api|access|private|secret)[ _.-]?key)"
)
_VALUE = r"(?P<secret>(?![$%<&{(\[*\"'])[^\s\"'`,;<]+)"
_TOKENS = (
    r"sk-[\w-]{20,}|[sr]k_live_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|dapi[0-9a-f]{32}|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]+"
)
_COMMAND = r"[^\n|;]{0,300}?[ \t]"
# Scripts and prose give secrets in more ways than the code and addresses that `redact` is made for.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(?P<secret>[\s\S]*?)(?:-----END|\Z)",
        rf"(?<![\w-])(?P<secret>(?-i:{_TOKENS}))",
        r"hooks\.slack\.com/services/(?P<secret>[\w/]+)",
        rf"{_SECRET_WORD}[*`]{{0,2}}[ \t]{{0,20}}(?::=|=>|<-|[:=]|(?<=password)[ \t]is:?[ \t])"
        r"(?:\*\*)?[ \t]{0,20}"
        rf"(?:(?P<quote>[`'\"])(?P<quoted>[^\n]{{1,500}}?)(?P=quote)|{_VALUE})",
        rf"{_SECRET_WORD}[\"'][ \t]*,[ \t]*[\"'](?P<secret>[^\"'\n]{{1,500}})[\"'][ \t]*\)",
        r"(?:getConnection|connect)\([^\n,]{1,300},[^\n,]{1,100},[ \t]*[\"'](?P<secret>[^\"'\n]{1,500})",
        rf"^\|?[ \t*]{{0,9}}{_SECRET_WORD}[ \t*]{{0,20}}\|[ \t`]{{0,20}}(?P<secret>[^\s|`]+)(?=[ \t`|]*$)",
        r"<(?:\w{0,20}:)?(?:password|secret|token)>(?P<secret>[^<]{1,500})<",
        r"name=[\"']\w{0,40}password[\"'][ \t]+value=[\"'](?P<secret>[^\"'\n]{1,500})",
        rf"--{_SECRET_WORD}[ \t]+(?!-){_VALUE}",
        rf"\bmysql\w{{0,9}}\b{_COMMAND}(?-i:-p)[\"']?{_VALUE}",
        rf"\b(?:(?:sqlcmd|bcp|isql)\b{_COMMAND}(?-i:-P)|(?:sshpass|beeline)\b(?:{_COMMAND}|[ \t])-p)"
        rf"[ \t]*[\"']?{_VALUE}",
        rf"\bcurl\b(?:{_COMMAND}|[ \t])(?:-u|--user)[ \t]+[\"']?[^\s:]{{1,100}}:{_VALUE}",
        r"(?:\b(?:sqlplus|sqlldr|expdp|impdp|connect)[ \t]+(?:-\w+[ \t]+){0,3}|\buserid=|thin:)"
        r"[\"']?\w{1,60}/(?P<secret>(?![$%])[^\s@\"']+)",
        r"\.logon[ \t]+[^\s,]{1,200},[ \t]*(?P<secret>[^\s;]+)",
    )
]


def sendable(text: str) -> str:
    """Applying it again changes nothing, so a caller may use it to see what the model will see."""
    text = text.encode(errors="replace").decode()
    for pattern in _PATTERNS:
        text = pattern.sub(_mask, text)
    return without_rows(redact(text))


def sendable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: sendable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [sendable_json(item) for item in value]
    return sendable(value) if isinstance(value, str) else value


def _mask(match: re.Match[str]) -> str:
    group = "secret" if match["secret"] is not None else "quoted"
    start, end = match.span(group)
    mask = MASK + "\n" * match[group].count("\n")
    return match.string[match.start() : start] + mask + match.string[end : match.end()]
