"""When two names may be one name, spelled or abbreviated differently."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_SHORT = dict(
    pair.split("=")
    for pair in (
        "fct=fact dim=dimension stg=staging stage=staging cust=customer acct=account acc=account "
        "txn=transaction trx=transaction tx=transaction prod=product prd=product addr=address amt=amount "
        "qty=quantity num=number no=number nbr=number dt=date ts=timestamp desc=description emp=employee "
        "dept=department org=organization organisation=organization ord=order inv=invoice pmt=payment "
        "hist=history agg=aggregate cat=category rev=revenue src=source rpt=report mgr=manager cd=code "
        "nm=name cnt=count usr=user evt=event msg=message dtl=detail hdr=header"
    ).split()
)
_NOISE = frozenset(("tbl", "table"))
_SHORTEST_FOR_A_SLIP = 6


def words_of(name: str) -> tuple[str, ...]:
    """`tblFctOrders` gives `("fact", "order")`."""
    words = (_singular(word.lower()) for word in _WORD.findall(name))
    return tuple(_SHORT.get(word, word) for word in words if word not in _NOISE)


def keys_of(name: str) -> set[str]:
    """Two names that are alike share a key, so not all pairs need comparing."""
    words = words_of(name)
    keys = {"".join(words), "".join(sorted(words))}
    for at, word in enumerate(words):
        if _may_slip(word):
            before, after = "".join(words[:at]), "".join(words[at + 1 :])
            keys.update(before + word[:cut] + word[cut + 1 :] + after for cut in range(len(word)))
    return keys - {""}


def likeness(one: str, other: str) -> str | None:
    """How the two differ, if they are alike."""
    ours, theirs = words_of(one), words_of(other)
    if not ours or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return None
    if "".join(ours) == "".join(theirs):
        return "only in abbreviations, plurals or separators"
    if sorted(ours) == sorted(theirs) and not {"to", "from", "by", "per"} & set(ours):
        return "only in the order of their words"
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if len(ours) == len(theirs) and len(differing) == 1 and _is_slip(*sorted(differing[0], key=len)):
        return "by one slip of the keyboard"
    return None


def _may_slip(word: str) -> bool:
    return word.isalpha() and len(word) >= _SHORTEST_FOR_A_SLIP - 1


def _is_slip(short: str, long: str) -> bool:
    """A letter left out, mistyped or swapped with the next. Short words differ so by design."""
    if not (_may_slip(long) and short.isalpha()) or len(long) - len(short) > 1:
        return False
    at = next(
        (at for at, pair in enumerate(zip(short, long, strict=False)) if pair[0] != pair[1]), len(short)
    )
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return swapped or (len(long) >= _SHORTEST_FOR_A_SLIP and short[at + 1 :] == long[at + 1 :])


def _singular(word: str) -> str:
    if len(word) <= 3 or word.endswith(("ss", "us")):
        return word
    return (
        re.sub(r"ies$", "y", word)
        if word.endswith("ies")
        else re.sub(r"((?<=ss|us|ch|sh)e|(?<=x)e)?s$", "", word)
    )
