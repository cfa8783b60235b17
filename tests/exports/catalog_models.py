"""Run in the catalogs' environment: reads exports with their own models, and prints what those hold."""

import json
import sys
from pathlib import Path

from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.metadata.schema_classes import MetadataChangeProposalClass, UpstreamLineageClass
from datahub.metadata.urns import DatasetUrn, SchemaFieldUrn
from metadata.generated.schema.api.data.createDatabase import CreateDatabaseRequest
from metadata.generated.schema.api.data.createDatabaseSchema import CreateDatabaseSchemaRequest
from metadata.generated.schema.api.data.createTable import CreateTableRequest
from metadata.generated.schema.api.lineage.addLineage import AddLineageRequest
from metadata.generated.schema.api.services.createDatabaseService import CreateDatabaseServiceRequest

MODELS = {
    "databaseServices": CreateDatabaseServiceRequest,
    "databases": CreateDatabaseRequest,
    "databaseSchemas": CreateDatabaseSchemaRequest,
    "tables": CreateTableRequest,
    "lineage": AddLineageRequest,
}


def datahub(proposals):
    found = {"pairs": 0, "edges": 0}
    for entry in proposals:
        proposal = MetadataChangeProposalWrapper.from_obj(entry)
        assert isinstance(proposal, MetadataChangeProposalWrapper) and proposal.validate(), entry
        DatasetUrn.from_string(proposal.entityUrn)
        if isinstance(proposal.aspect, UpstreamLineageClass):
            for upstream in proposal.aspect.upstreams:
                found["pairs"] += 1
                found["edges"] += sum(key.startswith("edge") for key in upstream.properties)
            for fine in proposal.aspect.fineGrainedLineages:
                assert SchemaFieldUrn.from_string(*fine.downstreams).parent == proposal.entityUrn
                (DatasetUrn if fine.upstreamType == "DATASET" else SchemaFieldUrn).from_string(
                    *fine.upstreams
                )
                found["edges"] += 1
    return found


def pushed_to_datahub(proposals):
    assert all(MetadataChangeProposalClass.from_obj(one).validate() for one in proposals)
    return datahub(proposals)


def openmetadata(document):
    read = {kind: [MODELS[kind].model_validate(body) for body in bodies] for kind, bodies in document.items()}
    details = [request.edge.lineageDetails for request in read["lineage"]]
    columns = sum(len(column.fromColumns) for one in details for column in one.columnsLineage)
    return {
        "pairs": len(details),
        "edges": columns + sum(one.description.count(": From ") for one in details),
    }


if __name__ == "__main__":
    readers = {reader.__name__: reader for reader in (datahub, pushed_to_datahub, openmetadata)}
    given = json.loads(Path(sys.argv[1]).read_text())
    print(json.dumps([readers[name](document) for name, document in given]))
