import { Bot } from "lucide-react";
import { useCallback } from "react";
import { ALL, useAnswer, useFocus, usePaths } from "../../api/questions";
import type { Hop, Note } from "../../model/lineage";
import { go, useView } from "../../model/location";
import { AI_NAMESPACE, type DatasetRef, idOf, keyOf, type Ref, whole } from "../../model/names";
import { type Paint, paintHops, strokesAlong } from "../../model/paint";
import { subjectOf } from "../../model/view";
import { timeText, words } from "../../model/wording";
import { Badge } from "../../ui/Badge";
import { Entry } from "../../ui/Entry";
import { Footnote } from "../../ui/Footnote";
import { KindIcon } from "../../ui/KindIcon";
import { RefLink, ViewLink } from "../../ui/Links";
import { Answer, Empty } from "../../ui/Notices";
import { List } from "../../ui/Section";
import { Focus } from "../Focus";
import { Unknowns } from "../Gaps";
import { usePaintOf } from "../painting";
import { isAi } from "./kinds";

interface System extends DatasetRef {
  kind: string;
  description: string | null;
  owners: string[];
}

interface Source extends Ref {
  owners: string[];
  tags: string[];
  origins: Ref[];
  last_refreshed: string | null;
  last_validated: { name: string; at: string } | null;
  problems: string[];
  use?: string;
  part?: string | null;
  changed_since_indexed?: boolean | null;
}

interface Provenance {
  subject: Ref;
  systems: System[];
  sources: Source[];
  answers: { id: string; at: string }[];
  gaps: Note[];
}

interface Given {
  id: string;
  agent: string;
  model: string | null;
  at: string;
  chunks: { id: string; index: string; indexed_at: string | null; sources: Source[] }[];
  gaps: Note[];
}

const lit = (refs: Ref[]): Paint => ({ marks: refs.map((ref) => ({ ref, tone: "path" })), strokes: [] });

const feeding = (sources: Ref[], system: DatasetRef) =>
  sources.flatMap((source) => strokesAlong([source, whole(system)], "path"));

export function AiPanel() {
  const { answer } = useView();
  const focus = useFocus();
  return (
    <>
      <Focus title="What did the AI read?" />
      <Entry
        label="Answer"
        value={answer}
        placeholder="an answer's id"
        onCommit={(answer) => go({ answer })}
      />
      {answer ? (
        <AnswerTrace id={answer} />
      ) : isAi(focus.data?.kind) ? (
        <Sources />
      ) : (
        !focus.isLoading && <Systems />
      )}
    </>
  );
}

const paintSystems = ({ systems }: { systems: System[] }): Paint => ({ ...lit(systems), around: "focus" });

function Systems() {
  const all = useAnswer<{ systems: System[] }>("ai", { limit: ALL });
  usePaintOf(all, paintSystems);
  return (
    <Answer to={all}>
      {({ systems }) =>
        systems.length ? (
          <List title="AI systems" items={systems}>
            {(system) => (
              <>
                <div className="item-head">
                  <KindIcon kind={system.kind} />
                  <RefLink to={whole(system)} here />
                  <Badge>{words(system.kind)}</Badge>
                </div>
                {system.description && <p>{system.description}</p>}
                <Footnote facts={system.owners} />
              </>
            )}
          </List>
        ) : (
          <Empty icon={Bot} title="No AI system is recorded">
            Models, feature sets, vector indexes and agents appear here once a pipeline records them.
          </Empty>
        )
      }
    </Answer>
  );
}

function paintSources({ subject, systems, sources }: Provenance, hops: Hop[]): Paint {
  const ids = new Set([subject, ...systems].map(idOf));
  const paint = paintHops(
    subject,
    hops.filter(({ target }) => ids.has(idOf(target))),
    "path",
  );
  return { ...paint, marks: [...paint.marks, ...lit([...systems, ...sources]).marks] };
}

function paintGiven({ agent, chunks }: Given): Paint {
  const node = (dataset: string) => ({ dataset, namespace: AI_NAMESPACE });
  const strokes = chunks.flatMap(({ index, sources }) => [
    ...feeding(sources, node(index)),
    ...feeding([node(index)], node(agent)),
  ]);
  return { ...lit([node(agent), ...strokes.map(({ source }) => source)]), strokes };
}

function Sources() {
  const { name } = subjectOf(useView());
  const provenance = useAnswer<Provenance>("ai/system", { name, limit: ALL });
  const hops = usePaths({ name, direction: "up" }).data?.hops;
  const paint = useCallback((found: Provenance) => paintSources(found, hops ?? []), [hops]);
  usePaintOf(provenance, paint);
  return (
    <Answer to={provenance}>
      {({ sources, answers, gaps }) => (
        <>
          <Unknowns notes={gaps} />
          <List title="Latest answers" items={answers}>
            {({ id, at }) => (
              <div className="item-head">
                <ViewLink change={{ answer: id }}>{id}</ViewLink>
                <small>{timeText(at)}</small>
              </div>
            )}
          </List>
          <List title="Reads" items={sources} none="No source is recorded.">
            {(source) => <Read source={source} />}
          </List>
        </>
      )}
    </Answer>
  );
}

function AnswerTrace({ id }: { id: string }) {
  const node = useFocus().data;
  const given = useAnswer<Given>("ai/answer", {
    id,
    agent: node?.kind === "agent" ? node.dataset : undefined,
  });
  usePaintOf(given, paintGiven);
  return (
    <Answer to={given}>
      {({ agent, model, at, chunks, gaps }) => (
        <>
          <p className="muted">
            Given by {agent}
            {model && ` with ${model}`}, at {timeText(at)}. Each source is shown as it stood then.
          </p>
          <Unknowns notes={gaps} />
          <List title="Chunks used" items={chunks} none="None is recorded.">
            {(chunk) => (
              <>
                <b>{chunk.id}</b>
                <Footnote
                  facts={[chunk.index, chunk.indexed_at && `indexed ${timeText(chunk.indexed_at)}`]}
                />
                {chunk.sources.map((source, index) => (
                  <div key={index} className="change nested">
                    <Read source={source} />
                  </div>
                ))}
              </>
            )}
          </List>
        </>
      )}
    </Answer>
  );
}

function Read({ source }: { source: Source }) {
  const { last_refreshed: refreshed, last_validated: validated } = source;
  const origins = source.origins.filter((origin) => keyOf(origin) !== keyOf(source));
  return (
    <>
      <div className="item-head">
        <RefLink to={source} />
        {source.use && <Badge>{source.use}</Badge>}
        {source.changed_since_indexed && <Badge hue="amber">changed since indexed</Badge>}
      </div>
      {source.problems.map((problem) => (
        <span key={problem} className="warn">
          {problem}
        </span>
      ))}
      <dl className="pairs">
        {source.part && <dt>Part</dt>}
        {source.part && <dd>{source.part}</dd>}
        <dt>Refreshed</dt>
        <dd>{refreshed ? timeText(refreshed) : "not recorded"}</dd>
        <dt>Validated</dt>
        <dd title={validated?.name}>{validated ? timeText(validated.at) : "not recorded"}</dd>
        {origins.length > 0 && <dt>Origins</dt>}
        {origins.length > 0 && (
          <dd>
            {origins.map((origin, index) => [index ? ", " : "", <RefLink key={keyOf(origin)} to={origin} />])}
          </dd>
        )}
      </dl>
      <Footnote facts={[...source.tags, ...source.owners]} />
    </>
  );
}
