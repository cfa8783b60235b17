import type { Note } from "../../model/lineage";
import { type DatasetRef, idOf, type Place, type Ref, shortName, whole } from "../../model/names";
import { NO_PAINT, type Paint, strokesAlong } from "../../model/paint";
import { count } from "../../model/wording";
import { Badge } from "../../ui/Badge";
import { Snippet } from "../../ui/Code";
import { Footnote, shortPlace } from "../../ui/Footnote";
import { RefLink } from "../../ui/Links";
import { List } from "../../ui/Section";
import { Unknowns } from "../Gaps";
import { type Row, Value, Values } from "./Values";

interface Version extends DatasetRef {
  id: number;
  values: Row;
  /** The system, if the record began there. */
  began: string | null;
  parents: { record: number; how: string; certain: boolean }[];
}

interface Field {
  record: number;
  column: string;
  value: string | null;
  how: string;
  rule: string[];
  givers: { record: number; dataset: string; column: string }[];
}

export interface Versions {
  subject: Ref;
  records: Version[];
  merges: (DatasetRef & { place: Place | null; records: number; rules: string[] })[];
  fields: Field[];
  gaps: Note[];
}

export function paintVersions({ records }: Versions): Paint {
  if (!records.length) return NO_PAINT;
  const byId = new Map(records.map((record) => [record.id, whole(record)]));
  return {
    marks: records.map((record) => ({ ref: whole(record), tone: "found" })),
    strokes: records.flatMap((record) =>
      record.parents.flatMap((parent) => {
        const source = byId.get(parent.record);
        return source ? strokesAlong([source, whole(record)], parent.certain ? "found" : "maybe") : [];
      }),
    ),
  };
}

export function VersionsOf({ versions }: { versions: Versions }) {
  const { subject, records, merges, fields, gaps } = versions;
  const several = new Set(fields.map(({ record }) => record)).size > 1;
  const record = (each: Version) => <Record record={each} />;
  return (
    <>
      {!records.length && <p>No row of {shortName(whole(subject))} has that key.</p>}
      <Unknowns notes={gaps} />
      <List title="Began as" items={records.filter(({ began }) => began)}>
        {record}
      </List>
      <List title="Merged in" items={merges}>
        {(merge) => (
          <>
            <div className="item-head">
              <RefLink to={whole(merge)} />
              <Badge>{count(merge.records, "record")}</Badge>
            </div>
            {merge.rules.map((rule) => (
              <Snippet key={rule} code={rule} />
            ))}
            <Footnote place={merge.place} />
          </>
        )}
      </List>
      <List title="Each field" items={fields}>
        {(field) => <Given field={field} several={several} />}
      </List>
      <List title="Asked for" items={records.filter((each) => !each.began && idOf(each) === idOf(subject))}>
        {record}
      </List>
      <List title="On the way" items={records.filter((each) => !each.began && idOf(each) !== idOf(subject))}>
        {record}
      </List>
    </>
  );
}

function Record({ record }: { record: Version }) {
  return (
    <>
      <div className="item-head">
        <span>
          <span className="muted">#{record.id}</span> <RefLink to={whole(record)} />
        </span>
      </div>
      {record.began && <p>in {shortPlace({ file: record.began, line: null })}</p>}
      {record.parents.map(({ record, how, certain }) => (
        <p key={record}>
          {certain ? "from" : <span className="warn">perhaps from</span>} #{record}: {how}
        </p>
      ))}
      <details open={Boolean(record.began)}>
        <summary>Its values</summary>
        <Values row={record.values} />
      </details>
    </>
  );
}

function Given({ field, several }: { field: Field; several: boolean }) {
  return (
    <>
      <div className="item-head">
        <b>
          {several && <span className="muted">#{field.record} </span>}
          {field.column}
        </b>
        <Badge hue={field.how === "unknown" ? "amber" : "grey"}>{field.how}</Badge>
      </div>
      <span>
        <Value value={field.value} />
      </span>
      {field.givers.map(({ record, dataset, column }) => (
        <p key={`${record} ${column}`}>
          from #{record} {shortName({ dataset, namespace: null, column })}
        </p>
      ))}
      {field.rule.length > 0 && (
        <details>
          <summary>The rule</summary>
          {field.rule.map((code) => (
            <Snippet key={code} code={code} />
          ))}
        </details>
      )}
    </>
  );
}
