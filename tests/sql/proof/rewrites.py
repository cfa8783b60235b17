"""Changes to generated SQL: those that keep its meaning, and small ones that may not."""

import re

_TOKEN = re.compile(r"'[^']*'|\w+|<>|<=|>=|::|:=|\S")
_SWAPS = [
    ["a", "b", "c", "d", "e", "id"],
    ["x", "y"],
    ["f", "g"],
    ["'f'", "'g'"],
    ["t1", "t2", "t3"],
    ["0", "1", "2", "3", "4"],
    ["+", "-"],
    ["<", "<=", ">", ">=", "=", "<>"],
    ["AND", "OR"],
    ["sum", "min", "max", "count"],
    ["rank", "dense_rank"],
    ["coalesce", "nullif", "greatest", "least"],
    ["LEFT", "RIGHT", "FULL", "INNER"],
    ["SEMI", "ANTI"],
    ["UNION", "EXCEPT", "INTERSECT"],
    ["ROLLUP", "CUBE"],
    ["ANY", "ALL"],
    ["FIRST", "LAST"],
    ["INCLUDE", "EXCLUDE"],
    ["PARTITION", "ORDER"],
    ["DESC", "ASC"],
    ["BIGINT", "BOOLEAN"],
]
_OPTIONAL = {"NOT", "DISTINCT", "ALL", "DESC", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}


def spelled(template):
    return template.replace("~", "")


def renamed(template, columns):
    """Renames every alias and CTE, so that they also sort in the other order, and none hides a table."""
    letters = "rwvk" if columns else "rwv"
    sql = re.sub(rf"\b([{letters}])(\d+)\b", lambda name: f"{name[1]}_{999 - int(name[2])}", template)
    return sql.replace("~", "own_")


def original_name(name):
    return re.sub(r"^k_(\d+)$", lambda found: f"k{999 - int(found[1])}", name.lower())


def reformatted(sql, random):
    """Other white space, comments and letter case. Names that a string matches keep their case."""
    keeps_names = "COLUMNS" in sql or "UNPIVOT" in sql

    def respell(token):
        text = token[0]
        if text.startswith("'") or (keeps_names and text.islower()):
            return text
        return random.choice([text, text.upper(), text.lower(), text.title()])

    gaps = [" ", " ", "  ", "\n", "\r\n\t", " /* select 'x; */ ", " -- from t1; it's\n"]
    return re.sub(" ", lambda _: random.choice(gaps), _TOKEN.sub(respell, sql))


def mutated(sql, random):
    """One token is replaced by another of its kind, or left out."""
    tokens = list(_TOKEN.finditer(sql))
    made_up = [sorted({t[0] for t in tokens if re.fullmatch(rf"{letter}\d+", t[0])}) for letter in "krwv"]
    groups = []
    for kind in [*_SWAPS, *made_up]:
        groups.append([(t, other) for t in tokens if t[0] in kind for other in kind if other != t[0]])
    groups.append([(token, "") for token in tokens if token[0] in _OPTIONAL])
    groups.append([(token, "SELECT DISTINCT") for token in tokens if token[0] == "SELECT"])
    groups.append([(token, "LEFT JOIN") for token in tokens if token[0] == "JOIN"])
    groups.append([(token, "dest WHERE x > 1") for token in tokens[-1:] if token[0] == "dest"])
    token, text = random.choice(random.choice([group for group in groups if group]))
    return sql[: token.start()] + text + sql[token.end() :]
