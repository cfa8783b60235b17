"""The limits on settings, contracts, schemas, artifacts, events and documents."""

import io
import json
import zipfile

from benchmarks.limits.limit import MB, Limit, aliases, each, filled, gzipped, merges, padded, zipped
from tests.model.pdfs import pdf

SQL = "CREATE TABLE b AS SELECT x FROM a"
SOURCES = "sources: [{name: tried, kind: sql, path: in}]\n"
MAPPING = "mappings:\n- {source: a.x, target: b.x}\n"
HEADER = "Source Table,Source Column,Target Table,Target Column,Rule\n"
VALUES, LARGER = "more than 200,000 values", "larger than 20 MB"
INPUT = {"namespace": "postgres://db:5432", "name": "shop.raw.a"}
FEEDS = {"inputFields": [{**INPUT, "field": "x"}]}
FACETS = {"schema": {"fields": [{"name": "x"}]}, "columnLineage": {"fields": {"x": FEEDS}}}
EVENT = {
    "eventTime": "2026-01-01T00:00:00Z",
    "eventType": "COMPLETE",
    "run": {"runId": "0190a2f0-0000-7000-8000-000000000000"},
    "job": {"namespace": "jobs", "name": "load"},
    "inputs": [INPUT],
    "outputs": [{**INPUT, "name": "shop.mart.b", "facets": FACETS}],
}
MANIFEST = {
    "metadata": {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "adapter_type": "duckdb",
    },
    "nodes": {
        "model.p.b": {
            "resource_type": "model",
            "name": "b",
            "schema": "s",
            "database": "d",
            "compiled_code": "SELECT x FROM d.s.a",
        }
    },
}


def drawn(size):
    """A small file, whose one page unpacks to this much drawing."""
    from pypdf import PdfWriter

    writer = PdfWriter(clone_from=io.BytesIO(pdf(SENTENCE)))
    stream = writer.pages[0]["/Contents"].get_object()
    line = b"\n102.4375012 311.2500034 m 204.8750051 422.5000068 l S"
    stream.set_data(stream.get_data() + line * (size // len(line)))
    writer.pages[0].replace_contents(stream.flate_encode())
    writer.write(out := io.BytesIO())
    return out.getvalue()


def one(name, make):
    return lambda n: {f"in/{name}": make(n)}


def with_prose(document, size):
    """JSON that is mostly descriptions, as artifacts are."""
    description = json.dumps({"description": "What this is for. " * 50}) + ",\n"
    return padded(json.dumps(document)[:-1] + ', "x-notes": [', size, description, "0]}")


def decisions(count):
    entry = "- {id: 'd#', kind: near_match, decision: rejected, summary: a is b, name: a#, by: me}\n"
    return {"in/a.sql": SQL, "lineage-decisions.yaml": "decisions:\n" + each(entry, count)}


def workbook(rows, strings=""):
    """Written as XML, since openpyxl takes minutes to write this many cells."""
    from openpyxl import Workbook

    Workbook().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}

    def row(cells):
        return "<row>" + "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in cells) + "</row>"

    start = '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
    parts["xl/worksheets/sheet1.xml"] = [start, row(HEADER.strip().split(",")), *map(row, rows)]
    parts["xl/worksheets/sheet1.xml"] += [*strings, "</sheetData></worksheet>"]
    return zipped(parts)


def cells(count):
    return workbook(("a", f"x{n % 50}", f"b{n // 50}", f"y{n % 50}", "Direct") for n in range(count // 5))


def openapi(schemas):
    response = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/s0"}}}}
    return {
        "openapi": "3.0.0",
        "servers": [{"url": "https://api.example.com"}],
        "paths": {"/a": {"get": {"responses": {"200": response}}}},
        "components": {"schemas": schemas},
    }


def expanding_response(width):
    """Its fields number `width` to the power of three."""
    leaf = {"type": "string"}
    inner = [{"$ref": "#/components/schemas/s1"}, {"$ref": "#/components/schemas/s2"}, leaf]
    schemas = {
        f"s{at}": {"properties": {f"f{n}": part for n in range(width)}} for at, part in enumerate(inner)
    }
    return json.dumps(openapi(schemas))


def expanding_avro(width):
    """Its fields number `width` to the power of five."""
    inner = name = "string"
    for level in range(5):
        fields = [{"name": f"f{n}", "type": name if n else inner} for n in range(width)]
        inner = {"type": "record", "name": (name := f"R{level}"), "fields": fields}
    return json.dumps(inner)


def proto(size):
    return 'syntax = "proto3";\n' + filled("message M# { string x = 1; }\n", size)


def export(size):
    column = {"name": "x", "logic": [{"code": "coalesce(net, 0) + coalesce(tax, 0)"}]}
    definition = {"dataset": "b", "job": "j", "columns": [column]}
    return with_prose({"format_version": 1, "definitions": [definition], "edges": []}, size)


def superset(sql="SELECT x FROM s.a", charts=0, notes=""):
    dataset = {
        "table_name": "v",
        "uuid": "v",
        "database_uuid": "d",
        "sql": sql,
        "columns": [{"column_name": "x"}],
    }
    chart = "{slice_name: c#, uuid: c#, dataset_uuid: v, viz_type: table, params: {all_columns: [x]}}"
    files = {
        "e/metadata.yaml": "type: Dashboard",
        "e/databases/d.yaml": "{database_name: d, uuid: d, sqlalchemy_uri: 'postgresql://db/shop'}",
        "e/datasets/v.yaml": [json.dumps(dataset), *notes],
        **{f"e/charts/c{n}.yaml": chart.replace("#", str(n)) for n in range(charts)},
    }
    return {"in/export.zip": zipped(files)}


def dbt_project(profiles):
    return {
        "in/dbt_project.yml": "name: p\nprofile: p",
        "in/profiles.yml": profiles,
        "in/target/manifest.json": json.dumps(MANIFEST),
    }


def document(name, make):
    listed = "sources: [{name: s, kind: sql, path: sql}, {name: tried, kind: documents, path: in}]"
    return lambda n: {"lineage.yaml": listed, "sql/a.sql": SQL, f"in/{name}": make(n)}


SENTENCE = "The load of raw.orders runs each night, and its owner is told if it fails.\n"
LIMITS = (
    Limit(
        "lineage.yaml: bytes",
        "sql",
        lambda n: {"in/a.sql": SQL, "lineage.yaml": padded(SOURCES, n, "# A comment.\n")},
        MB - 100,
        1000 * MB,
        "larger than 1 MB",
    ),
    Limit("lineage.yaml: aliases", "sql", lambda n: {"lineage.yaml": SOURCES + aliases(n)}, None, 12, VALUES),
    Limit("Decisions: entries", "sql", decisions, 6000, 300_000, VALUES),
    Limit(
        "YAML: values",
        "mappings",
        one("a.yaml", lambda n: f"{MAPPING}x-notes: [{'x,' * n}]"),
        199_000,
        10_000_000,
        VALUES,
    ),
    Limit(
        "YAML: levels",
        "mappings",
        one("a.yaml", lambda n: f"{MAPPING}x-notes: {'[' * n}{']' * n}"),
        48,
        1_000_000,
        "more than 50 levels",
    ),
    Limit("YAML: aliases", "mappings", one("a.yaml", lambda n: MAPPING + aliases(n)), 5, 12, VALUES),
    Limit("YAML: merges", "mappings", one("a.yaml", lambda n: MAPPING + merges(n)), 4, 12, VALUES),
    Limit(
        "YAML: documents", "mappings", one("a.yaml", lambda n: f"{MAPPING}---\n" * n), 20_000, 400_000, VALUES
    ),
    Limit("YAML: merges in dbt's profiles", "dbt", lambda n: dbt_project(merges(n)), 4, 12, VALUES),
    Limit(
        "Contract: bytes",
        "mappings",
        one("a.csv", lambda n: HEADER + filled("raw.orders,net_amount,mart.sales,c#,net + tax\n", n)),
        20 * MB - 100,
        100 * MB,
        LARGER,
    ),
    Limit("Workbook: cells", "mappings", one("a.xlsx", cells), 999_000, 2_200_000, "1,000,000 cells"),
    Limit(
        "Workbook: bytes unpacked",
        "mappings",
        one("a.xlsx", lambda n: workbook([("a", "x", "b", "y", "")], padded("", n))),
        99 * MB,
        1000 * MB,
        "more than 100 MB",
    ),
    Limit(
        "Data file: columns", "files", one("a.csv", lambda n: each("c#", n, ",")), 20_000, 400_000, "20,000"
    ),
    Limit(
        "Data file: bytes of its start",
        "files",
        one("a.csv.gz", lambda n: gzipped(padded("id,note\n1,", n, "x", "\n"))),
        4 * MB - 20_000,
        1000 * MB,
        "longer than 4 MB",
    ),
    Limit(
        "OpenAPI: bytes",
        "openapi",
        one("a.json", lambda n: with_prose(openapi({"s0": {"properties": {"x": {}}}}), n)),
        20 * MB - 100,
        1000 * MB,
        LARGER,
    ),
    Limit("OpenAPI: fields", "openapi", one("a.json", expanding_response), 45, 2000, "100,000 fields"),
    Limit(
        "JSON: levels",
        "openapi",
        one("a.json", lambda n: '{"openapi": "3.0.0", "x": ' + "[" * n + "]" * n + "}"),
        None,
        5_000_000,
        "nested too deeply",
    ),
    Limit("Avro: fields", "kafka", one("a.avsc", expanding_avro), 9, 1000, "100,000 fields"),
    Limit("Protobuf: characters", "kafka", one("a.proto", proto), 499_000, 19_000_000, "500,000 characters"),
    Limit(
        "Protobuf: levels",
        "kafka",
        one("a.proto", lambda n: 'syntax = "proto3";' + "message A { string x = 1; " * n + "}" * n),
        29,
        15_000,
        "more than 30 levels",
    ),
    Limit(
        "dbt: bytes of an artifact",
        "dbt",
        one("manifest.json", lambda n: with_prose(MANIFEST, n)),
        1020 * MB,
        2000 * MB,
        "more than 1 GiB",
    ),
    Limit(
        "dbt: bytes of a gzipped artifact",
        "dbt",
        one("manifest.json.gz", lambda n: gzipped(with_prose(MANIFEST, n))),
        None,
        2000 * MB,
        "more than 1 GiB",
    ),
    Limit("Export: bytes", "export", one("a.json", export), 510 * MB, 1000 * MB, "larger than 512 MB"),
    Limit(
        "Events: bytes of one value",
        "openlineage",
        one("a.json.gz", lambda n: gzipped(with_prose(EVENT, n))),
        250 * MB,
        1000 * MB,
        "more than 256 MB",
    ),
    Limit(
        "Events: bytes of one value, on one line",
        "openlineage",
        one("a.json.gz", lambda n: gzipped(p.replace("\n", " ") for p in with_prose(EVENT, n))),
        250 * MB,
        1000 * MB,
        "more than 256 MB",
    ),
    Limit(
        "Events: bytes of one value, in short lines",
        "openlineage",
        one("a.json.gz", lambda n: gzipped(padded("[\n", n, "  {\n  },\n"))),
        None,
        1000 * MB,
        "more than 256 MB",
    ),
    Limit(
        "Superset: files of a zip", "superset", lambda n: superset(charts=n), 49_990, 200_000, "50,000 files"
    ),
    Limit(
        "Superset: bytes of a zip",
        "superset",
        lambda n: superset(notes=padded("\n", n, "# A comment.\n")),
        49 * MB,
        1000 * MB,
        "more than 50 MB",
    ),
    Limit(
        "Superset: rounds of Jinja",
        "superset",
        lambda n: superset(
            "SELECT x FROM s.a " + "{% for i in [1,2,3,4,5,6,7,8,9,0] %}" * n + " " + "{% endfor %}" * n
        ),
        4,
        12,
        "loops too long",
    ),
    Limit(
        "Document: characters",
        "documents",
        document("a.md", lambda n: padded("", n, SENTENCE)),
        4_990_000,
        20_000_000,
        "5,000,000 characters",
    ),
    Limit(
        "Document: characters of HTML",
        "documents",
        document("a.html", lambda n: padded("", n, f"<div><p>{SENTENCE}")),
        4_990_000,
        20_000_000,
        "5,000,000 characters",
    ),
    Limit("Document: bytes", "documents", document("a.md", lambda n: padded("", n)), None, 1000 * MB, LARGER),
    Limit(
        "PDF: pages",
        "documents",
        document("a.pdf", lambda n: pdf(*[SENTENCE] * n)),
        1000,
        20_000,
        "1,000 pages",
    ),
    Limit("PDF: bytes unpacked", "documents", document("a.pdf", drawn), 4 * MB, 70 * MB, "more than"),
)
