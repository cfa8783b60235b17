from lineage_assets.model.names import location_ref
from tests.connectors.reading import Read

API = """openapi: 3.1.0
info: {title: Shop}
servers: [{url: "https://{stage}.shop.test/v1/", variables: {stage: {default: api}}}]
paths:
  /orders:
    get:
      summary: All orders
      responses:
        200: {$ref: "#/components/responses/Orders"}
        404: {content: {application/json: {schema: {properties: {error: {}}}}}}
    post:
      responses:
        "201": {content: {application/json: {schema: {$ref: "parts/id.yaml#/Id"}}}}
    delete: {responses: {204: {description: Gone}}}
  /far:
    get:
      responses:
        200: {content: {application/json: {schema: {$ref: "https://elsewhere.invalid/far.json"}}}}
components:
  responses:
    Orders:
      content:
        application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Order"}}}
  schemas:
    Order:
      allOf:
        - $ref: parts/id.yaml#/Id
        - properties:
            parent: {$ref: "#/components/schemas/Order"}
            at: {type: string, format: date-time}
            pin: {type: string, writeOnly: true}
            note: {anyOf: [{type: string}, {type: "null"}]}
"""
PART = {"parts/id.yaml": "Id: {properties: {id: {type: integer}}}"}


def swagger(schema, **definitions):
    paths = {"/pets/{id}": {"get": {"responses": {"200": {"schema": schema}}}}}
    return {
        "swagger": "2.0",
        "host": "pets.test",
        "basePath": "/api",
        "paths": paths,
        "definitions": definitions,
    }


def test_responses_with_references_and_cycles(tmp_path):
    read = Read("openapi", tmp_path, {"api.yaml": API, **PART})
    assert [d.ref.name for d in read.lineage.datasets] == ["v1/orders", "POST v1/orders", "v1/far"]
    orders = read.dataset("v1/orders")
    assert (orders.ref, orders.kind, orders.complete) == (
        location_ref("https://api.shop.test/v1/orders"),
        "api",
        True,
    )
    assert read.fields("v1/orders") == {
        "id": "integer",
        "parent": "struct",
        "at": "string(date-time)",
        "note": "string",
    }
    assert not read.dataset("v1/far").complete
    assert read.warnings == ["api.yaml: the $ref to https://elsewhere.invalid/far.json was not followed"]


def test_a_parent_that_lists_the_children_that_extend_it(tmp_path):
    pet, cat = {"$ref": "#/definitions/Pet"}, {"$ref": "#/definitions/Cat"}
    document = swagger(
        pet,
        Pet={"properties": {"name": {"type": "string"}}, "oneOf": [cat]},
        Cat={"allOf": [pet, {"properties": {"lives": {"type": "integer"}}}]},
    )
    read = Read("openapi", tmp_path, {"pets.json": document})
    assert read.fields("api/pets/{id}") == {"name": "string", "lives": "integer"}
    assert read.dataset("api/pets/{id}").complete


def test_a_file_outside_the_source_is_not_read(tmp_path):
    (tmp_path / "outside.json").write_text('{"properties": {"x": {}}}')
    read = Read("openapi", tmp_path / "apis", {"pets.json": swagger({"$ref": "../outside.json"})})
    assert read.fields("api/pets/{id}") == {}
    assert len(read.warnings) == 1


def test_bad_documents_fail_alone(tmp_path):
    wide = {f"S{n}": {"allOf": [{"$ref": f"#/definitions/S{n + 1}"}] * 9} for n in range(9)}
    files = {
        "lost.json": swagger({"$ref": "#/definitions/Lost"}),
        "wide.json": swagger({"$ref": "#/definitions/S0"}, **wide, S9={}),
    }
    read = Read("openapi", tmp_path, {**files, "api.yaml": API, **PART})
    assert read.errors == {
        "lost.json": "the $ref to #/definitions/Lost leads nowhere",
        "wide.json": "the schema expands to more than 100,000 fields",
    }
    assert len(read.lineage.datasets) == 3
