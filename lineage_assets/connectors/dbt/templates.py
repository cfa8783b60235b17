"""What can be told from a node's Jinja without running it."""

import re
from collections.abc import Iterator

from lineage_assets.connectors.dbt.manifest import Manifest, kind_of

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_STATEMENT = re.compile(r"\{%[-+]?\s*(\w+)(.*?)%\}", re.DOTALL)
_LOOKUP = re.compile(r"""(ref|source)\(((?:\s*['"][^'"]+['"]\s*,?)+)\s*\)""")


def render(template: str, manifest: Manifest, unique_id: str, loose: bool = False) -> str | None:
    """The SQL, if the template uses no more than `config`, `ref`, `source`, `this` and `target`.

    With `loose`, any other expression may stand inside a string, where it is kept as `{name}`.
    """
    sql, end = "", 0
    for tag in _TAG.finditer(template):
        sql += template[end : tag.start()]
        end = tag.end()
        expression = tag[0][2:-2].strip("-+").strip()
        if tag[0].startswith("{%"):
            return None
        value = "" if tag[0].startswith("{#") else _value(expression, manifest, unique_id)
        if value is None and loose and sql.count("'") % 2:
            value = "{" + re.sub(r"""['"\s]""", "", expression) + "}"
        if value is None:
            return None
        sql += value
    return sql + template[end:]


def incremental_blocks(template: str) -> Iterator[tuple[str, str]]:
    """Each `if` on `is_incremental()`: its whole text, and the part that only an incremental run keeps."""
    opened: list[list[re.Match[str]]] = []
    for tag in _STATEMENT.finditer(template):
        if tag[1] == "if":
            opened.append([tag])
        elif opened and tag[1] in ("elif", "else", "endif"):
            opened[-1].append(tag)
            if tag[1] == "endif":
                tags = opened.pop()
                for index, branch in enumerate(tags[:-1]):
                    if "is_incremental" in branch[2]:
                        kept = index + bool(re.search(r"\bnot\s+is_incremental", branch[2]))
                        stop = tags[min(kept + 1, len(tags) - 1)]
                        yield template[tags[0].start() : tag.end()], template[tags[kept].end() : stop.start()]


def is_incremental_form(template: str, sql: str, relation: str) -> bool:
    """Whether dbt compiled `sql` for a table that already existed."""
    squeezed = " ".join(sql.split())
    kept = [text for _, text in incremental_blocks(template)]
    for text in kept:
        fragment = max((" ".join(piece.split()) for piece in _TAG.split(text)), key=len)
        elsewhere = " ".join(template.replace(text, " ").split()).count(fragment)
        if len(fragment) > 3 and squeezed.count(fragment) > elsewhere:
            return True
    return re.search(rf"(?i:from|join) {re.escape(relation)}(?!\w)", squeezed) is not None


def line_offset(template: str, sql: str) -> int | None:
    """How many lines lower each line of `sql` stands in `template`. None if they do not line up."""
    source = [line.strip() for line in template.split("\n")]
    lines = [(number, line.strip()) for number, line in enumerate(sql.split("\n")) if line.strip()]
    if not lines:
        return None
    # Only a header that compiles to nothing, such as a `config` call, may come before.
    for offset in range(min(len(source) - lines[-1][0], 200)):
        if all(_may_compile_to(source[number + offset], line) for number, line in lines):
            return offset
    return None


def _may_compile_to(source: str, line: str) -> bool:
    if source == line:
        return True
    pieces = _TAG.split(source)
    if len(pieces) == 1 or ("{{" not in source and not any(pieces)) or re.match(r"\{\{-?\s*config\b", source):
        return False
    return line.startswith(pieces[0].strip()) and line.endswith(pieces[-1].strip())


def _value(expression: str, manifest: Manifest, unique_id: str) -> str | None:
    node = manifest.nodes[unique_id]
    if re.match(r"config\s*\(", expression):
        return ""
    if lookup := _LOOKUP.fullmatch(expression):
        names = re.findall(r"""['"]([^'"]+)['"]""", lookup[2])
        found = [key for key in manifest.declared_parents(unique_id) if _is(manifest, key, lookup[1], names)]
        return manifest.relation(found[0]) if len(found) == 1 and manifest.has_table(found[0]) else None
    target = dict(zip(("target.schema", "target.database"), reversed(manifest.target_path), strict=False))
    known = {
        "this": manifest.relation(unique_id),
        "this.database": node.get("database"),
        "this.schema": node.get("schema"),
        **dict.fromkeys(("this.name", "this.table", "this.identifier"), node.get("alias")),
        **target,
    }
    return known.get(expression)


def _is(manifest: Manifest, unique_id: str, function: str, names: list[str]) -> bool:
    node = manifest.nodes[unique_id]
    if (kind_of(unique_id) == "source") != (function == "source") or node.get("name") != names[-1]:
        return False
    return len(names) == 1 or names[0] == node.get("source_name", node.get("package_name"))
