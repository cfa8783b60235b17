"""Events of the shapes that producers send."""

DB = "postgres://db:5432"


def dataset(name, columns="", namespace=DB, **facets):
    if columns:
        facets["schema"] = {"fields": [{"name": column} for column in columns.split()]}
    return {"namespace": namespace, "name": name, "facets": facets}


def source(name, field, *hows, namespace=DB):
    transformations = [dict(zip(("type", "subtype"), how.split("/"), strict=True)) for how in hows]
    return {"namespace": namespace, "name": name, "field": field, "transformations": transformations}


def columns(rows=(), **fields):
    return {"fields": {name: {"inputFields": given} for name, given in fields.items()}, "dataset": list(rows)}


def event(
    state="COMPLETE", inputs=(), outputs=(), day=1, run=None, job="load", system="SPARK", sql=None, **facets
):
    facets["jobType"] = {
        "integration": system,
        "processingType": "STREAMING" if system == "FLINK" else "BATCH",
    }
    if sql:
        facets["sql"] = {"query": sql}
    return {
        "eventTime": f"2025-01-{day:02}T00:00:00Z",
        "eventType": state,
        "run": {"runId": run or f"run-{day}"},
        "job": {"namespace": "jobs", "name": job, "facets": facets},
        "inputs": list(inputs),
        "outputs": list(outputs),
    }


def copy(origin, **more):
    output = dataset("d.s.out", "a", columnLineage=columns(a=[source(origin, "a")]))
    return event(inputs=[dataset(origin, "a")], outputs=[output], **more)
