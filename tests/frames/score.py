"""Scores the held-out cases: `python -m tests.frames.score`. docs/performance.md defines each figure."""

from collections import Counter

from tests.frames import cases


def scored(case):
    found = cases.analyzed(case)
    ours, wanted = cases.described(found, case.header.count("\n")), cases.expected(case)
    covered = {gap.column for gap in found.gaps if gap.column not in case.columns}  # The dataset, or its `*`.
    counts = Counter()
    for name in sorted(wanted.keys() | ours.keys(), key=str):
        got, want = ours.get(name, set()), wanted.get(name, set())
        if got == want and (name in ours) == (name in wanted):
            verdict = "exact"
        elif any(part.startswith("?") for part in got) or (name not in ours and covered):
            verdict = "gap"
        else:
            verdict = "silent"
            counts.update({"wrong edges": len(got - want), "missing edges": len(want - got)})
        part = "rows" if name is None else "columns" if name in wanted else "extra columns"
        counts.update([part, f"{part} {verdict}"])
        if verdict != "exact":
            print(f"  {case.name}, {name}: {verdict}, has {sorted(got - want)}, lacks {sorted(want - got)}")
    return counts


if __name__ == "__main__":
    for library in ("pandas", "polars", "spark"):
        total = sum(map(scored, cases.load(f"held_out_{library}.yaml", library)), Counter())
        print(library, dict(sorted(total.items())))
