"""lineage-policy.yaml. It holds no secret, so no environment variable can change what it says."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lineage_assets.analysis.governance.scope import AI
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Options, Texts
from lineage_assets.model.rulebook import Requirement, Rule, Rulebook, Severity
from lineage_assets.model.yaml_text import Keys, YamlText
from lineage_assets.sync.config import read_yaml
from lineage_assets.sync.config.section import Section, described, unknown, without_nulls

M = TypeVar("M", bound=Options)

_DEMANDS = ("require", "naming", "column_naming", "forbid", "may_read")


def _word(text: object) -> object:
    if not isinstance(text, str):
        return text
    return re.sub(r"[ -]", "_", text.strip().lower()).replace("sign_off", "signoff")


def _one_of(what: str, known: list[str]) -> AfterValidator:
    def check(given: tuple[str, ...]) -> tuple[str, ...]:
        words = tuple(dict.fromkeys(str(_word(one)) for one in given))
        if strange := [word for word in words if word not in known]:
            raise ValueError(unknown(what, strange[0], known))
        return words

    return AfterValidator(check)


def _regex(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    return text


_Regex = Annotated[str, Field(max_length=500), AfterValidator(_regex)]


class _Rule(Options):
    name: str = Field(min_length=1)
    datasets: Texts = ()
    kinds: Annotated[Texts, _one_of("kind", [AI, *DatasetKind])] = ()
    tagged: Texts = ()
    excepted: Texts = Field((), alias="except")
    upstream: bool = False
    require: Annotated[Texts, _one_of("requirement", list(Requirement))] = ()
    naming: _Regex | None = None
    column_naming: _Regex | None = None
    forbid: Texts = ()
    allow_pseudonymous: bool = False
    may_read: Texts | None = None
    risk: str | None = None
    severity: Annotated[Severity, BeforeValidator(_word)] = Severity.ERROR

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.datasets or self.kinds or self.tagged):
            raise ValueError('a rule needs `datasets`, `kinds` or `tagged`; `datasets: "*"` is everything')
        if not (self.require or self.naming or self.column_naming or self.forbid) and self.may_read is None:
            raise ValueError("a rule needs `require`, `naming`, `column_naming`, `forbid` or `may_read`")
        return self


class _Masking(Options):
    functions: Texts = ()
    columns: Texts = ()
    counts: bool = True


class _File(Options):
    origins: Texts = ()
    masking: _Masking | None = None
    rules: tuple[_Rule, ...] = ()


def validated(document: YamlText, model: type[M]) -> M:
    """Raises LineageError with all that is wrong."""
    value = document.value or {}
    if not isinstance(value, dict):
        raise LineageError(f"{document.file}:1: it must hold keys, such as `{list(model.model_fields)[-1]}:`")
    problems = list(Section(document, (), model, value).misfits())
    if problems:
        raise LineageError(described(document, problems))
    return model.model_validate(without_nulls(value))


def _blanks(policy: dict[str, Any]) -> Iterator[Keys]:
    """Elsewhere a key with no value counts as absent. Here that would drop a demand without a word."""
    if "rules" in policy and policy["rules"] is None:
        yield ("rules",)
    for number, rule in enumerate(policy.get("rules") or ()):
        yield from (("rules", number, key) for key in _DEMANDS if rule.get(key, ()) in (None, ""))


def _advice(keys: Keys) -> str:
    other = "write `[]` to allow no input" if keys[-1] == "may_read" else "remove it"
    return f"`{keys[-1]}` has no value. Give it one, or {other}"


def load_policy(file: Path) -> Rulebook:
    document = read_yaml(file)
    if not document.value:  # It would pass everything.
        raise LineageError(f"{document.file}:1: it is empty. Give it `rules:`, or delete it")
    policy = validated(document, _File)
    if blank := next(_blanks(document.value), None):
        raise LineageError(f"{document.place(blank)}: {_advice(blank)}")
    rules: dict[str, Rule] = {}
    for number, rule in enumerate(policy.rules):
        if rule.name in rules:
            raise LineageError(f"{document.place(('rules', number))}: two rules are named `{rule.name}`")
        fields = rule.model_dump() | {"require": tuple(map(Requirement, rule.require))}
        rules[rule.name] = Rule(**fields, file=file.name, line=document.line(("rules", number)))
    masking = policy.masking or _Masking()
    return Rulebook(
        file=file.name,
        origins=policy.origins,
        masking_functions=masking.functions,
        masking_columns=masking.columns,
        counts_mask=masking.counts,
        rules=tuple(rules.values()),
    )
