"""Four mock catalogs on loopback. Each keeps its state, and refuses what its documentation rules out."""

import json
import threading
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from uuid import uuid4


class Catalog:
    def __init__(self):
        self.state, self.requests, self.faults = {}, [], {}
        """`faults` has the status and body with which to answer the request of each number."""
        self.authorization = None

    def answer(self, method, target, headers, body):
        self.requests.append((method, target, body))
        if fault := self.faults.get(len(self.requests)):
            return fault
        if headers.get("Authorization") != self.authorization:
            return 401, {"message": f"bad credentials {headers.get('Authorization')}"}
        url = urlsplit(target)
        try:
            return self.route(method, url.path, parse_qs(url.query), headers, body)
        except (AssertionError, KeyError) as error:
            return 400, {"message": repr(error)}


class Atlas(Catalog):
    def __init__(self):
        super().__init__()
        self.types = {}

    def route(self, method, path, query, headers, body):
        path, last = path.removeprefix("/api/atlas/v2/"), path.rpartition("/")[2]
        if (method, path) == ("GET", f"types/typedef/name/{last}"):
            return (200, self.types[last]) if last in self.types else (404, {})
        if (method, path) == ("POST", "types/typedefs"):
            new = {one["name"]: one for group in json.loads(body).values() for one in group}
            assert new.keys().isdisjoint(self.types), "the type exists"
            self.types |= new
            return 200, {}
        if (method, path) == ("DELETE", f"entity/uniqueAttribute/type/{last}"):
            return (200 if self.state.pop((last, query["attr:qualifiedName"][0]), None) else 404), {}
        assert (method, path) == ("POST", "entity/bulk")
        entities = json.loads(body)["entities"]
        guids = {one["guid"]: (one["typeName"], one["attributes"]["qualifiedName"]) for one in entities}
        assert len(guids) == len(entities) and all(int(guid) < 0 for guid in guids)
        self.state |= {guids[one["guid"]]: self._checked(one, guids) for one in entities}
        return 200, {"mutatedEntities": {}}

    def _checked(self, entity, guids):
        kind, attributes = self.types[entity["typeName"]], dict(entity["attributes"])
        inherited = {"DataSet": set(), "Process": {"inputs", "outputs"}}[kind["superTypes"][0]]
        own = {one["name"] for one in kind["attributeDefs"]}
        assert attributes.keys() <= {"qualifiedName", "name", "description", "owner"} | inherited | own
        for key in inherited:
            attributes[key] = [self._found(ref, guids) for ref in attributes[key]]
        return attributes | {
            k: self._found(v, guids) for k, v in entity.get("relationshipAttributes", {}).items()
        }

    def _found(self, ref, guids):
        if "guid" in ref:
            return guids[ref["guid"]][1]
        return self.state[ref["typeName"], ref["uniqueAttributes"]["qualifiedName"]]["qualifiedName"]

    def links(self):
        processes = [one for (kind, _), one in self.state.items() if kind.endswith("derivation")]
        return [(source, one["outputs"][0]) for one in processes for source in one["inputs"]]


class Collibra(Catalog):
    """A job is still waiting when it is created, and has ended when it is asked for."""

    def __init__(self):
        super().__init__()
        self.jobs = {}

    def route(self, method, path, query, headers, body):
        if method == "GET":
            return 200, self.jobs[path.removeprefix("/rest/2.0/jobs/")]
        assert (method, path) == ("POST", "/rest/2.0/import/json-job")
        form = message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body)
        parts = {
            p.get_param("name", header="content-disposition"): p.get_payload() for p in form.get_payload()
        }
        assert parts["relationsAction"] == "REPLACE"
        job = {"id": str(uuid4()), "state": "COMPLETED", "result": "SUCCESS"}
        try:
            self.run(json.loads(parts["file"]))
        except (AssertionError, KeyError) as error:
            job |= {"state": "ERROR", "result": "FAILURE", "message": repr(error)}
        self.jobs[job["id"]] = job
        return 200, {"id": job["id"], "state": "WAITING", "result": "NOT_SET"}

    def run(self, commands):
        keys = [(one["resourceType"], one["identifier"]["name"]) for one in commands]
        assert len(set(keys)) == len(keys)
        known = {*self.state, *keys}
        for key, command in zip(keys, commands, strict=True):
            assert key in self.state or key[0] == "Community" or command["type"]
            for parent in ("community", "domain"):
                if parent in command["identifier"]:
                    assert (parent.title(), command["identifier"][parent]["name"]) in known
            related = command.get("relations", {})
            assert all(("Asset", one["name"]) in known for group in related.values() for one in group)
            self.state.setdefault(key, {}).update(command.get("attributes", {}) | related)

    def links(self):
        key = "00000000-0000-0000-0000-000000007069:SOURCE"
        return [
            (source["name"], name) for (_, name), one in self.state.items() for source in one.get(key, ())
        ]


class DataHub(Catalog):
    def route(self, method, path, query, headers, body):
        if method == "GET":
            found = self.state.get((unquote(path.removeprefix("/aspects/")), query["aspect"][0]))
            return (404, {}) if found is None else (200, {"version": 0, "aspect": {"com.linkedin.X": found}})
        assert (method, path, query) == ("POST", "/aspects", {"action": ["ingestProposalBatch"]})
        assert headers["X-RestLi-Protocol-Version"] == "2.0.0"
        for one in json.loads(body)["proposals"]:
            assert (one["changeType"], one["aspect"]["contentType"]) == ("UPSERT", "application/json")
            self.state[one["entityUrn"], one["aspectName"]] = json.loads(one["aspect"]["value"])
        return 200, {"value": "success"}

    def links(self):
        fine = [one for aspect in self.state.values() for one in aspect.get("fineGrainedLineages", ())]
        return [(source, one["downstreams"][0]) for one in fine for source in one["upstreams"]]


class OpenMetadata(Catalog):
    PARENTS = (("services/databaseServices", None), ("databases", "service"), ("databaseSchemas", "database"))

    def route(self, method, path, query, headers, body):
        path = path.removeprefix("/api/v1/")
        if method == "DELETE":
            start, _, source, _, target = path.split("/")
            return (200 if self.state.pop((start, source, target), None) else 404), None
        assert method == "PUT"
        body = json.loads(body)
        if path == "lineage":
            return self._link(body["edge"])
        parent = dict(self.PARENTS, tables="databaseSchema")[path]
        assert not parent or body[parent] in self.state
        name = ".".join(filter(None, (body.get(parent), self._quoted(body["name"]))))
        self.state[name] = {**body, "id": self.state.get(name, {}).get("id") or str(uuid4())}
        return 200, self.state[name]

    def _link(self, edge):
        names = {one["id"]: name for name, one in self.state.items() if "id" in one}
        ids = [edge[end]["id"] for end in ("fromEntity", "toEntity")]
        sources, targets = (
            {f"{names[one]}.{self._quoted(column['name'])}" for column in self.state[names[one]]["columns"]}
            for one in ids
        )
        for one in edge["lineageDetails"]["columnsLineage"]:
            assert one["toColumn"] in targets and set(one["fromColumns"]) <= sources
        self.state["lineage", *ids] = edge["lineageDetails"]
        return 200, None

    def _quoted(self, name):
        assert not ('"' in name or "::" in name or ">" in name or "\n" in name)
        return f'"{name}"' if "." in name else name

    def links(self):
        columns = [one for edge in self.state.values() for one in edge.get("columnsLineage", ())]
        return [(source, one["toColumn"]) for one in columns for source in one["fromColumns"]]


CATALOGS = {"atlas": Atlas, "collibra": Collibra, "datahub": DataHub, "openmetadata": OpenMetadata}


@contextmanager
def serving(catalog):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer = catalog.answer(self.command, self.path, self.headers, body)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

        do_GET = do_POST = do_PUT = do_DELETE = answer

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
