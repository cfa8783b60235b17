"""Names that may be one dataset, but that no rule joins."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import MOST_EVIDENCE, Survey, listed
from lineage_assets.analysis.review.words import keys_of, likeness
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulings import review_id


def name_items(survey: Survey) -> Iterator[Item]:
    by_end: defaultdict[str, list[DatasetRef]] = defaultdict(list)
    for ref, dataset in survey.datasets.items():
        if is_table(ref) and dataset.kind in (DatasetKind.TABLE, DatasetKind.VIEW):
            by_end[ref.name.rpartition(".")[2]].append(ref)
    yield from _namespaces(survey)
    yield from _short_names(survey, [ref for refs in by_end.values() for ref in refs])
    by_key = defaultdict(list)
    for end in sorted(by_end):
        for key in keys_of(end):
            by_key[key].append(end)
    for one, other in sorted({pair for ends in by_key.values() for pair in combinations(ends, 2)}):
        if one.lower() != other.lower() and (how := likeness(one, other)):
            pairs = ((a, b) for a in by_end[one] for b in by_end[other] if _may_be_one(survey, a, b))
            yield from (_near_match(survey, a, b, how) for a, b in pairs)


def _namespaces(survey: Survey) -> Iterator[Item]:
    """One question for two addresses, however many tables they share."""
    by_name = defaultdict(list)
    for ref in survey.datasets:
        if ref.namespace and (is_table(ref) or ref.namespace.startswith("kafka")):
            by_name[ref.name.lower()].append(ref)
    shared: defaultdict[tuple[str, str], list[tuple[DatasetRef, DatasetRef]]] = defaultdict(list)
    for refs in by_name.values():
        for a, b in combinations(sorted(refs, key=lambda ref: ref.namespace or ""), 2):
            one, other = a.namespace or "", b.namespace or ""
            if one != other and _one_system(one, other) and not survey.are_distinct(a, b):
                shared[one, other].append((a, b))
    for namespaces, pairs in shared.items():
        made = [sum(bool(survey.makers[pair[side]]) for pair in pairs) for side in (0, 1)]
        local = ["localhost" in name or "127.0.0.1" in name for name in namespaces]
        other, home = namespaces if (not local[0], made[0]) < (not local[1], made[1]) else namespaces[::-1]
        names = Evidence(f"both hold {listed([a.name for a, _ in pairs])}")
        yield Item(
            review_id(Kind.NAMESPACE.value, namespaces),
            Kind.NAMESPACE,
            f"{other} may be another address of {home}",
            (names, *survey.uses(pairs[0][0]), *survey.uses(pairs[0][1])),
            "Accept if they are one server, to join all their datasets. Reject if one is a copy.",
            pairs[0],
            other,
            (home, other),
            home,
        )


def _one_system(one: str, other: str) -> bool:
    return len({name.partition("://")[0].removesuffix("ql") for name in (one, other) if "://" in name}) <= 1


def _short_names(survey: Survey, tables: Sequence[DatasetRef]) -> Iterator[Item]:
    endings = defaultdict(list)
    for ref in tables:
        parts = ref.name.lower().split(".")
        for start in range(len(parts)):
            endings[".".join(parts[start:])].append(ref)
    for ref in tables:
        fuller = [
            other
            for other in endings[ref.name.lower()]
            if len(other.name) > len(ref.name) or (ref.namespace is None and other.namespace)
            if _one_place(ref, other) and not survey.are_distinct(ref, other)
        ]
        if fuller:
            yield _ambiguous(survey, ref, fuller)


def _ambiguous(survey: Survey, ref: DatasetRef, candidates: Sequence[DatasetRef]) -> Item:
    ranked = sorted(candidates, key=lambda other: (_fit(survey, ref, other), other.sort_key))
    fits = [_fit(survey, ref, other) for other in ranked]
    clear = not fits[0][0] and (len(ranked) == 1 or fits[0] < fits[1])
    name, choices = survey.label(ref), tuple(map(survey.label, ranked))
    remedy = "give its source a `namespace`, `database` and `schema` in lineage.yaml"
    return Item(
        review_id(Kind.AMBIGUOUS_NAME.value, name.lower(), sorted(choice.lower() for choice in choices)),
        Kind.AMBIGUOUS_NAME,
        f"{name} could be {' or '.join(choices) if len(choices) <= MOST_EVIDENCE else listed(choices)}",
        (*survey.uses(ref), *(_columns(survey, ref, other) for other in ranked[:MOST_EVIDENCE])),
        f"Accept to join it to {choices[0]}, or {remedy}."
        if clear
        else f"The columns favour none. Accept with --choice and the right name, or {remedy}.",
        (ref, *ranked),
        name,
        choices,
        choices[0] if clear else None,
    )


def _fit(survey: Survey, ref: DatasetRef, other: DatasetRef) -> tuple[int, int]:
    """Lower is better: the columns that the other is known to lack, then those that it is known to have."""
    ours, theirs = survey.columns(ref), survey.columns(other)
    return len(ours - theirs) if survey.datasets[other].complete else 0, -len(ours & theirs)


def _columns(survey: Survey, ref: DatasetRef, other: DatasetRef) -> Evidence:
    ours, theirs, label = survey.columns(ref), survey.columns(other), survey.label(other)
    if not ours or not theirs:
        return Evidence(f"the columns of {label if ours else survey.label(ref)} are not known")
    if ours <= theirs:
        return Evidence(f"{label} has every column that is known of {survey.label(ref)}")
    verb = "lacks" if survey.datasets[other].complete else "is not known to have"
    return Evidence(
        f"{label} {verb} {listed(sorted(ours - theirs))}, and has {len(ours & theirs)} of {len(ours)}"
    )


def _one_place(one: DatasetRef, other: DatasetRef) -> bool:
    return one.namespace == other.namespace or None in (one.namespace, other.namespace)


def _may_be_one(survey: Survey, one: DatasetRef, other: DatasetRef) -> bool:
    if not _one_place(one, other) or survey.are_distinct(one, other):
        return False
    schemas = (ref.name.lower().split(".")[-2::-1] for ref in (one, other))
    side_by_side = all(a == b for a, b in zip(*schemas, strict=False))
    ours, theirs = survey.columns(one), survey.columns(other)
    if survey.makers[one] and survey.makers[other]:
        return side_by_side and 2 * len(ours & theirs) >= len(ours | theirs)
    return side_by_side or (len(ours & theirs) > 1 and (ours <= theirs or theirs <= ours))


def _near_match(survey: Survey, one: DatasetRef, other: DatasetRef, how: str) -> Item:
    def standing(ref: DatasetRef) -> tuple[object, ...]:
        return bool(survey.makers[ref]), bool(survey.graph.writers([ref])), len(ref.name), ref.sort_key

    ref, home = sorted((one, other), key=standing)
    name, choice = survey.label(ref), survey.label(home)
    if _fit(survey, ref, home)[0]:
        suggestion = f"Reject, unless {choice} has lost those columns."
    elif survey.makers[ref]:
        suggestion = (
            "Each is made or listed somewhere, so one may be a copy. Accept only if they are one table."
        )
    else:
        suggestion = f"Accept to join it to {choice}, or correct the name where it is used."
    return Item(
        review_id(Kind.NEAR_MATCH.value, sorted((name.lower(), choice.lower()))),
        Kind.NEAR_MATCH,
        f"{name} may be {choice}",
        (
            Evidence(f"the names differ {how}"),
            *survey.uses(ref),
            *survey.uses(home),
            _columns(survey, ref, home),
        ),
        suggestion,
        (ref, home),
        name,
        (choice, name),
        choice,
    )
