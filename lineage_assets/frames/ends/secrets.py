"""Removes credentials from Python code, which still parses afterwards. Lines do not move."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from lineage_assets.model.secrets import MASK, redact

_NAME = r"(?:password|passwd|pwd|pass|pw|secret|token|credentials?|authorization|cookie|webhook(?:_url)?"
_NAME += r"|(?:api|access|account|private|secret|subscription|functions)[._-]?key(?:_id)?)"
_HINT = re.compile(r"://|pass|pw|secret|token|credential|auth|cookie|key|bearer|login|identified|akia|asia")
_PIECE = re.compile(
    r"(?P<comment>#[^\n]*)|(?P<prefix>\b[rbuf]{1,2})?"
    r"(?:(?P<long>'''|\"\"\")(?P<lines>(?:\\.|(?!(?P=long)).)*+)(?P=long)"
    r"|(?P<short>['\"])(?P<line>(?:\\.|(?!(?P=short))[^\n])*+)(?P=short))",
    re.DOTALL | re.IGNORECASE,
)
_BEFORE_SECRET = re.compile(
    rf"(?:(?<![a-z]){_NAME}(?:['\"]\]?)?\s*(?::\s*str\s*=|=(?!=)|:)"
    rf"|(?:getenv|get|option|config|set|setdefault)\(\s*['\"][\w.-]*{_NAME}['\"]\s*,(?:\s*default\s*=)?"
    r"|(?:auth\s*=\s*|Auth|login)\(\s*[^,()]{1,80},)\s*\(?\s*\Z",
    re.IGNORECASE,
)
_TOKEN_IN_URL = re.compile(r"(?<=://)[^\s/:@{}]+(?=@(?![\w-]+\.(?:dfs|blob)\.))")
_TOKEN_IN_PATH = re.compile(r"(?<=/)(?=[^/\s]*\d)(?=[^/\s]*[A-Za-z])[\w:=-]{20,}(?![^/?\s])")
_SIGNS_IN = re.compile(
    r"connect|log_?in|log_?on|auth|credential|^(?:ftp(?:_tls)?|jira|\w*client)$", re.IGNORECASE
)
_MAY_SIGN_IN = re.compile(r"connect|log_?[io]n|ftp|jira|client|session|url\.create")
_PLACES = {
    **dict.fromkeys(
        ("pymysql.connect", "MySQLdb.connect", "pymssql.connect", "URL.create", "FTP", "FTP_TLS"), 2
    ),
    **dict.fromkeys(("cx_Oracle.connect", "oracledb.connect", "boto3.Session"), 1),
}
"""Where these take a password. In any other call that signs in, it may be any argument but the first."""
_IN_URL = re.compile(r"://[^\s/:@]*:(\S+)@")
_ORACLE_LOGIN = re.compile(r"^(\w+/)[^\s/@]+(?=@[\w./:-]+$)")

Given = TypeVar("Given")


def redact_python(code: str, known: Collection[str] = ()) -> str:
    """`known` are texts that were seen to be used as secrets."""
    is_suspect = _HINT.search(code.lower()) or "@" in code or known
    return _PIECE.sub(lambda match: _piece(match, known), code) if is_suspect else code


def _secret_arguments(callee: str, args: Sequence[Given], kwargs: Mapping[str, Given]) -> list[Given]:
    found = [value for name, value in kwargs.items() if is_secret(name)]
    if len(args) < 2:
        return found
    parts = callee.split(".")
    if place := _PLACES.get(".".join(parts[-2:])) or _PLACES.get(parts[-1]):
        return [*found, *args[place : place + 1]]
    return [*found, *args[1:]] if _SIGNS_IN.search(parts[-1]) else found


def secret_texts(callee: str, args: Sequence[object], kwargs: Mapping[str, object]) -> list[str]:
    """With the password of a URL, which the code may have put together from variables."""
    urls = [text for text in (*args, *kwargs.values()) if isinstance(text, str) and "@" in text]
    given = [text for text in _secret_arguments(callee, args, kwargs) if isinstance(text, str)]
    return [*given, *(password for url in urls for password in _IN_URL.findall(url[:2000]))]


def secrets_in(tree: ast.AST, code: str) -> set[str]:
    """The texts that calls are given as secrets, directly or by a variable, though no run may reach them."""
    if not (_HINT.search(code.lower()) or _MAY_SIGN_IN.search(code.lower())):
        return set()
    nodes = list(ast.walk(tree))
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    parameters = {f.name: [arg.arg for arg in f.args.args if arg.arg != "self"] for f in functions}
    given: list[ast.expr] = []
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        name = _dotted(call.func)
        own = parameters.get(name.rpartition(".")[2])
        named = {str(k.arg): k.value for k in call.keywords} | dict(zip(own or (), call.args, strict=False))
        given += _secret_arguments(name, [] if own else call.args, named)
    variables = {node.id for node in given if isinstance(node, ast.Name)}
    for node in nodes:
        if isinstance(node, ast.Assign) and any(_dotted(target) in variables for target in node.targets):
            given.append(node.value)
    return {node.value for node in given if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{getattr(node.value, 'id', None) or getattr(node.value, 'attr', '')}.{node.attr}"
    return getattr(node, "id", "")


@lru_cache(maxsize=1024)
def is_secret(name: str) -> bool:
    """Whether a variable of this name holds one."""
    return _BEFORE_SECRET.search(f"{name} =") is not None


def without_path_tokens(url: str, mask: str = MASK) -> str:
    """A webhook's secret is a part of its path."""
    return _TOKEN_IN_PATH.sub(mask, url)


def _piece(match: re.Match[str], known: Collection[str]) -> str:
    if match["comment"]:
        return redact(match[0])
    quote, inside = match["long"] or match["short"], match["lines"] or match["line"] or ""
    prefix = match["prefix"] or ""
    is_named = _BEFORE_SECRET.search(match.string, max(0, match.start() - 120), match.start())
    if inside and (is_named or inside in known or inside.replace("\\\\", "\\") in known):
        return f"{quote}{MASK}" + ("\n" if match["long"] else "\\\n") * inside.count("\n") + quote
    safe = _ORACLE_LOGIN.sub(rf"\1{MASK}", redact(inside))
    if inside.startswith("http"):
        safe = without_path_tokens(_TOKEN_IN_URL.sub(MASK, safe))
    if safe != inside:  # A mask may have cut one of an f-string's fields in two.
        prefix = re.sub("[fF]", "", prefix) if safe.count("{") != safe.count("}") else prefix
    return f"{prefix}{quote}{safe}{quote}"
