from dataclasses import replace

from lineage_assets.model.definition import Basis, Edge, Gap, GapKind, Subtype
from lineage_assets.model.reconcile import reconcile
from lineage_assets.model.report import Claim
from tests.store.samples import arrows, col, day, job

OPAQUE = Gap(GapKind.OPAQUE_CODE, "cannot be read")


def one(*definitions):
    """Each is reported a day after the one before, by a source of its own."""
    (result,) = reconcile(Claim(d, f"source{n}", "unit", day(n)) for n, d in enumerate(definitions))
    return result.claim.statement, result


def test_the_best_source_wins_for_each_column_and_the_disagreement_is_kept():
    scanned = job("t", {"x": "s:a", "y": "s:b"}, where="s:c")
    found, result = one(job("t", {"X": "s:z"}, basis=Basis.DECLARED), scanned)
    assert arrows([found]) == ["s.b -> t.y", "s.c -> t", "s.z -> t.x"]
    assert found.code == scanned.code
    assert [(d.column, d.basis, d.other_inputs) for d in result.disagreements] == [
        ("x", Basis.DECLARED, (col("s:a"),))
    ]


def test_a_lesser_source_fills_a_gap():
    ran = job("t", {"x": "s:a", "y": ""}, basis=Basis.RUNTIME, gaps=(replace(OPAQUE, column="y"),))
    found, result = one(job("t", {"x": "s:a", "y": "s:b"}, basis=Basis.CONTRACT), ran)
    assert (arrows([found]), found.gaps, result.disagreements) == (["s.a -> t.x", "s.b -> t.y"], (), ())


def test_a_scan_fills_an_opaque_run_which_keeps_its_other_inputs():
    hops = tuple(Edge(col(name), None, Subtype.TRANSFORMATION) for name in "su")
    ran = replace(job("t", {"x": ""}, basis=Basis.RUNTIME, gaps=(OPAQUE,)), edges=hops)
    found, _ = one(job("t", {"x": "s:a"}), ran)
    assert (arrows([found]), found.gaps) == (["s.a -> t.x", "u -> t"], ())


def test_a_guess_is_marked_and_closes_no_gap():
    gaps = (replace(OPAQUE, column="x"),)
    found, _ = one(job("t", {"x": ""}, gaps=gaps), job("t", {"x": "s:a"}, basis=Basis.INFERRED))
    assert ([edge.inferred for edge in found.edges], found.gaps) == ([True], gaps)


def test_a_constant_is_not_a_gap_to_fill():
    found, _ = one(job("t", {"x": ""}), job("t", {"x": "s:a"}, basis=Basis.OBSERVED))
    assert found.edges == ()


def test_a_lesser_source_does_not_bring_back_a_dropped_column():
    found, _ = one(job("t", {"x": "s:a", "old": "s:b"}), job("t", {"x": "s:a"}, basis=Basis.RUNTIME))
    assert arrows([found]) == ["s.a -> t.x"]


def test_a_later_scan_of_the_same_code_does_not_overtake_a_run():
    ran = job("t", {"x": "s:a"}, basis=Basis.RUNTIME, code="select * from s")
    found, result = one(ran, job("t", {}, gaps=(OPAQUE,), code="select *\nfrom s"))
    assert (arrows([found]), found.gaps, result.overtaken) == (["s.a -> t.x"], (), ())


def test_a_scan_adds_the_variant_that_has_not_run_unless_the_code_changed():
    ran = job("t", {"x": "s:a"}, basis=Basis.RUNTIME, variant="full")
    found, result = one(ran, job("t", {"x": "s:a"}, where="t:x", variant="incremental"))
    assert (arrows([found]), result.disagreements) == (["s.a -> t.x", "t.x -> t"], ())
    found, _ = one(ran, job("t", {"x": "s:b"}, variant="incremental"))
    assert arrows([found]) == ["s.b -> t.x"]


def test_definitions_with_no_job_are_united():
    found, _ = one(job("t", {"x": "s:a"}, name=None), job("t", {"x": "s:b"}, name=None))
    assert arrows([found]) == ["s.a -> t.x", "s.b -> t.x"]
