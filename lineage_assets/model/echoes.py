"""A database shows code that was written elsewhere: dbt's model as a view, a task's SQL in the query log.

Such an echo is a job of its own only where no other job accounts for it.
"""

from collections.abc import Iterable
from dataclasses import replace

from lineage_assets.model.definition import Basis, Definition, EdgeKind
from lineage_assets.model.report import Claim

VIEW_JOB = "view:"
QUERY_JOB = "query:"

_FROM_CODE = (Basis.DECLARED, Basis.RUNTIME, Basis.SCANNED)


def without_echoes(claims: Iterable[Claim[Definition]]) -> list[Claim[Definition]]:
    """Takes the definitions of one dataset.

    A dataset has one creator, so an echo that creates it becomes a less trusted account of that job,
    and a difference shows as a disagreement. Any other echo is left out if it adds no flow.
    """
    found = list(claims)
    for prefix in (QUERY_JOB, VIEW_JOB):
        echoes = [claim for claim in found if (claim.statement.job or "").startswith(prefix)]
        if not echoes or len(echoes) == len(found) or echoes[0].statement.dataset is None:
            continue
        found = [claim for claim in found if not (claim.statement.job or "").startswith(prefix)]
        coded = [claim.statement for claim in found if claim.statement.basis in _FROM_CODE]
        creators = [one.job for one in coded if one.creates and one.job]
        creator = min(creators, key=lambda job: (job.startswith(VIEW_JOB), job), default=None)
        flows = {flow for one in coded for flow in _flows(one)}
        for claim in echoes:
            echo = claim.statement
            if echo.creates and creator:
                found.append(replace(claim, statement=replace(echo, job=creator, basis=Basis.OBSERVED)))
            elif not coded or echo.gaps or not _flows(echo) <= flows:
                found.append(claim)
    return found


def _flows(definition: Definition) -> set[object]:
    return {
        *(ref for ref in definition.inputs if ref != definition.dataset),
        *((read.dataset, (read.column or "").lower()) for read in definition.reads),
        *(
            (edge.source.dataset, (edge.source.column or "").lower(), (edge.column or "").lower())
            for edge in definition.edges
            if edge.subtype.kind is EdgeKind.VALUE
        ),
    }
