"""An auditor's questions by typed names. The commands and REST both ask through this."""

from datetime import UTC, datetime

from lineage_assets.analysis.audit.custody import custody
from lineage_assets.analysis.audit.replies import TracedReply, traced_reply
from lineage_assets.analysis.audit.systems import System, Systems, system, systems
from lineage_assets.analysis.entity.places import Places, places
from lineage_assets.analysis.entity.story import Story, story
from lineage_assets.analysis.governance.reach import tag_reach
from lineage_assets.analysis.naming import UnclearNameError
from lineage_assets.analysis.notes import Note
from lineage_assets.analysis.questions import Name, Questions
from lineage_assets.analysis.shapes import time_json
from lineage_assets.model.ai import Replies
from lineage_assets.model.dataset import AI_KINDS
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.rows import Rows


class Audit:
    def __init__(self, questions: Questions) -> None:
        self._questions = questions
        self._now = questions.at or datetime.now(UTC)

    def systems(self) -> Systems:
        with self._questions.graph() as graph:
            return systems(graph)

    def system(self, name: Name, replies: Replies) -> System:
        with self._questions.graph() as graph:
            return system(graph, self._questions.find(graph, name).dataset, replies, self._now)

    def reply(self, id: str, agent: str | None, replies: Replies) -> TracedReply:
        found = [one for one in replies.with_id(id, self._questions.at) if agent in (None, one.agent)]
        if not found:
            raise UnclearNameError(
                f"No answer{f' of {agent}' if agent else ''} is recorded with the id '{id}'."
            )
        if len(found) > 1:
            agents = ", ".join(sorted(one.agent for one in found))
            raise UnclearNameError(
                f"Several agents gave an answer with that id. Name one: {agents}.", (), True
            )
        with self._questions.graph_at(found[0].at) as then, self._questions.graph() as later:
            return traced_reply(then, later, found[0])

    def story(self, name: Name, key: str, rows: Rows) -> Story:
        with self._questions.graph() as graph:
            return story(graph, rows, self._questions.find(graph, name), key, self._rows_are_todays())

    def places(self, name: Name, key: str, rows: Rows) -> Places:
        with self._questions.graph() as graph:
            subject, book = self._questions.find(graph, name), self._questions.rulebook(graph)
            return places(graph, book, rows, subject, key, self._rows_are_todays())

    def pack(self, name: Name, replies: Replies) -> Json:
        """For an AI system its provenance, and for anything else its chain of custody."""
        with self._questions.graph() as graph:
            subject, book = self._questions.find(graph, name), self._questions.rulebook(graph)
            if graph.summaries([subject.dataset])[subject.dataset].kind not in AI_KINDS:
                return self._pack("number", subject, custody(graph, book, subject, self._now))
            found = system(graph, subject.dataset, replies, self._now)
            nodes, reach = {node.ref for node in found.nodes}, tag_reach(graph, book)
            personal = [
                {"route": [column_json(ref) for ref in p.route], "form": p.form.value, "certain": p.certain}
                for p in reach.places
                if p.column.dataset in nodes
            ]
            whole = ColumnRef(subject.dataset)
            body: Json = {"personal_data": personal, "tagged_fields": len(reach.tagged)}
            notes = [*found.notes, *map(Note, reach.tags.lost(reach.tag))]
            body |= custody(graph, book, whole, self._now, notes)
            return self._pack("ai", whole, found.to_dict() | body)

    def subject_pack(self, name: Name, key: str, rows: Rows) -> Json:
        found, told = self.places(name, key, rows), self.story(name, key, rows).to_dict()
        body = found.to_dict() | {part: told[part] for part in ("records", "merges", "fields")}
        return self._pack("subject_access", found.subject, body)

    def _pack(self, kind: str, subject: ColumnRef, body: Json) -> Json:
        head = {"format_version": FORMAT_VERSION, "pack": kind, "subject": column_json(subject)}
        return {**head, "as_of": time_json(self._now), "made_at": time_json(datetime.now(UTC)), **body}

    def _rows_are_todays(self) -> list[Note]:
        past = "The lineage is that of the time asked for, but the rows are those in the warehouse now."
        return [Note(past)] if self._questions.at else []
