"""What is taken out of text before it is sent: secrets, and rows of data. Lines do not move."""

import re
from typing import Any

from lineage_assets.claude.rows import without_rows
from lineage_assets.model.secrets import MASK, redact

_SECRET_WORD = (
    r"(?:passw(?:or)?d|passphrase|pwd|(?<![a-z])(?:pass|pw)|secret|token"
    r"|(?:api|access|private|secret|storage|encryption|signing)[ _.-]?key)"
)
_VALUE = r"(?P<secret>(?![$%<&{(\[*\"'])[^\s\"'`,;<]+)"
_STRING = r"(?:[rbu@]?(?P<quote>\"{3}|'{3}|[`'\"])(?P<quoted>(?:\\.|[^\\\n]){1,500}?)(?P=quote))"
_ARGUMENT = rf"(?:{_STRING}|{_VALUE})"
_TOKENS = (
    r"sk-[\w-]{20,}|[sr]k_live_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|dapi[0-9a-f]{32}|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]+"
)
_COMMAND = r"(?:[\\`^]\r?\n|[^\n|;]){0,300}?[ \t\n]"
# Scripts and prose give secrets in more ways than the code and addresses that `redact` is made for.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(?P<secret>[\s\S]*?)(?:-----END|\Z)",
        rf"(?<![\w-])(?P<secret>(?-i:{_TOKENS}))",
        r"hooks\.slack\.com/services/(?P<secret>[\w/]+)",
        rf"(?:{_SECRET_WORD}|passw(?:or)?d\w{{1,20}})[\"'\]]{{0,2}}(?::[ \t]?\w{{1,20}}(?=[ \t]=))?"
        rf"[ \t]{{0,20}}(?::=|=>|->|<-|[:=])[ \t]{{0,20}}{_STRING}",
        r"^[ \t]{0,20}(?:export |set )?(?-i:[A-Z_]{0,40}PASSW(?:OR)?D\w{0,20})=(?P<secret>(?![$%\"'`])\S+)",
        r"(?:^|[\"';])(?:password|pwd)=(?P<secret>(?![$%&{])[^\s;\"']+)(?=;)",
        rf"{_SECRET_WORD}:[ \t]*[|>]-?[ \t]*\n[ \t]+(?P<secret>\S+)",
        r"\bpassword:?\**[ \t]*\n\s{0,20}(?P<secret>(?=\S{0,99}\d)[^\s,;()]+)[ \t]*$",
        rf"\bpassword[ \t](?:for|of)[ \t][^\n.]{{1,60}}?[ \t]is:?[ \t]{_ARGUMENT}",
        r"\bpassword[ \t]`(?P<secret>[^`\n]{1,500})`",
        rf"(?:\blogin[ \t]\S{{1,100}}\s{{1,20}}password|\bsetx?[ \t]\w{{0,40}}(?:password|secret_access_key)"
        rf"|\bconnect[ \t]to[ \t]\S{{1,100}}[ \t]user[ \t]\S{{1,100}}[ \t]using"
        rf"|ConvertTo-SecureString(?:[ \t]-String)?|\bauthorization:[ \t]?token)[ \t]+(?![-=]){_ARGUMENT}",
        rf"(?:\bauth[ \t]?=[ \t]?\w{{0,20}}|\.login|Credentials?)\([^\n,()]{{1,100}},[ \t]*{_STRING}",
        r"(?<![\w:.*-])[\w.*-]{1,100}:(?:\d{4,5}|\*):[\w*-]{1,63}:[\w*-]{1,63}:(?P<secret>(?!\$)[^\s\"']+)",
        r"\bhttps?://(?P<secret>[\w-]{16,200})@",
        r"://[\w.-]{1,100}:(?!\d+/)(?P<secret>[^\s@\"']{1,100})@",
        rf"{_SECRET_WORD}[*`]{{0,2}}[ \t]{{0,20}}(?::=|=>|<-|[:=]|(?<=password)[ \t]is:?[ \t])"
        r"(?:\*\*)?[ \t]{0,20}"
        rf"(?:(?P<quote>[`'\"])(?P<quoted>[^\n]{{1,500}}?)(?P=quote)|{_VALUE})",
        rf"{_SECRET_WORD}[\"'][ \t]*,[ \t]*[\"'](?P<secret>[^\"'\n]{{1,500}})[\"'][ \t]*\)",
        r"(?:getConnection|connect)\([^\n,]{1,300},[^\n,]{1,100},[ \t]*[\"'](?P<secret>[^\"'\n]{1,500})",
        rf"^\|?[ \t*]{{0,9}}{_SECRET_WORD}[ \t*]{{0,20}}\|[ \t`]{{0,20}}(?P<secret>[^\s|`]+)(?=[ \t`|]*$)",
        r"<(?:\w{0,20}:)?(?:password|secret|token)(?:[ \t][^<>\n]{0,200}[\"'])?>(?P<secret>[^<]{1,500})<",
        r"name=[\"']\w{0,40}password[\"'][ \t]+value=[\"'](?P<secret>[^\"'\n]{1,500})",
        rf"(?:--(?:\w{{1,20}}-)?{_SECRET_WORD}|--account-key|[ \t]-password)[ \t]+(?!-){_ARGUMENT}",
        rf"\bmysql\w{{0,9}}\b{_COMMAND}(?-i:-p){_ARGUMENT}",
        rf"\b(?:(?:sqlcmd|bcp|isql)\b{_COMMAND}(?-i:-P)(?!assword)|redis-cli\b{_COMMAND}-a"
        rf"|(?:sshpass|beeline|mongo\w{{0,9}}|(?:docker|az)[ \t]login)\b{_COMMAND}-p)[ \t]*{_ARGUMENT}",
        rf"\b(?:curl|lftp)\b{_COMMAND}(?:-u|--user)[ \t]+[\"']?[^\s:,]{{1,100}}[:,]{_VALUE}",
        r"(?:\b(?:sqlplus|sqlldr|expdp|impdp|conn(?:ect)?)[ \t]+(?:-\w+[ \t]+){0,3}|\buserid=|thin:)"
        r"[\"']?\w{1,60}/(?P<secret>(?![$%])[^\s@\"']+)",
        r"\.logon[ \t]+[^\s,]{1,200},[ \t]*(?P<secret>[^\s;]+)",
    )
]
_SECRET_HEADING = re.compile(rf"(?:\w{{1,20}} )?{_SECRET_WORD}s?", re.IGNORECASE)


def sendable(text: str) -> str:
    """Applying it again changes nothing, so a caller may use it to see what the model will see."""
    text = text.encode(errors="replace").decode()
    for pattern in _PATTERNS:
        text = pattern.sub(_mask, text)
    return without_rows(redact(_without_secret_cells(text)))


def sendable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: sendable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [sendable_json(item) for item in value]
    return sendable(value) if isinstance(value, str) else value


def _without_secret_cells(text: str) -> str:
    """Masks what stands under a heading such as Password, in a table of logins."""
    lines, secret = text.split("\n"), list[int]()
    for number, line in enumerate(lines):
        cells = line.split("|")
        if len(cells) == 1:
            secret = secret if line.startswith("+-") else []
        elif not secret and (number == 0 or "|" not in lines[number - 1]):
            secret = [at for at, cell in enumerate(cells) if _SECRET_HEADING.fullmatch(cell.strip(" \t*`"))]
        elif secret:
            hidden = {at for at in secret if at < len(cells) and cells[at].strip(" \t:-")}
            lines[number] = "|".join(f" {MASK} " if at in hidden else cell for at, cell in enumerate(cells))
    return "\n".join(lines)


def _mask(match: re.Match[str]) -> str:
    group = "secret" if match.groupdict().get("secret") is not None else "quoted"
    start, end = match.span(group)
    mask = MASK + "\n" * match[group].count("\n")
    return match.string[match.start() : start] + mask + match.string[end : match.end()]
