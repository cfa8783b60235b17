import { Zap } from "lucide-react";
import { useMemo } from "react";
import { ALL, useAnswer, useFocus, usePaths } from "../../api/questions";
import { usePaint } from "../../graph/scene";
import { groupBy } from "../../model/grouping";
import { go, useView } from "../../model/location";
import { fullName, idOf, keyOf, shortName } from "../../model/names";
import { NO_PAINT } from "../../model/paint";
import { subjectOf } from "../../model/view";
import { InferredBadge } from "../../ui/Badge";
import { Choice } from "../../ui/Choice";
import { Copyable } from "../../ui/Code";
import { Entry } from "../../ui/Entry";
import { Footnote } from "../../ui/Footnote";
import { RefLink } from "../../ui/Links";
import { Answer, Empty } from "../../ui/Notices";
import { List, Section } from "../../ui/Section";
import { cellOf, Tally } from "../../ui/Tally";
import { Focus } from "../Focus";
import { type Affected, EFFECTS, type Impact, paintImpact } from "./reach";

const CHANGES = { drop: "Drop", rename: "Rename", type: "Retype", logic: "New logic" };

export function ImpactPanel() {
  const view = useView();
  const column = useFocus().data?.subject.column;
  const change = view.change ?? (view.to ? "rename" : "drop");
  const impact = useAnswer<Impact>(
    "impact",
    view.dataset ? { ...subjectOf(view), change, to: view.to, limit: ALL } : null,
  );
  const paths = usePaths(view.dataset ? { ...subjectOf(view), direction: "down", rows: true } : null);
  const [reach, hops, loading] = [impact.data, paths.data?.hops, impact.isLoading || paths.isLoading];
  usePaint(
    useMemo(
      () => (loading ? null : reach ? paintImpact(reach, hops ?? []) : NO_PAINT),
      [reach, hops, loading],
    ),
  );
  if (!view.dataset) {
    return (
      <Empty icon={Zap} title="What breaks if it changes?">
        Click a dataset or a column, or press <kbd>/</kbd> to find one.
      </Empty>
    );
  }
  return (
    <>
      <Focus />
      <Choice
        label="Change"
        value={change}
        options={CHANGES}
        onChange={(next) => go({ change: next, to: undefined })}
      />
      {change === "rename" && column && (
        <Entry
          label="New name"
          value={view.to}
          placeholder="optional: finds clashes"
          onCommit={(to) => go({ to })}
        />
      )}
      {change === "type" && (
        <p className="muted">Types are not checked: what is listed as changing may fail instead.</p>
      )}
      <Answer to={impact}>{(answer) => <Effects impact={answer} />}</Answer>
    </>
  );
}

function Effects({ impact }: { impact: Impact }) {
  const { affected, blocked, selection } = impact;
  const hit = EFFECTS.map(([effect, title]) => {
    const items = affected.filter((item) => item.effect === effect);
    return { effect, title, items, datasets: [...groupBy(items, idOf).values()] };
  });
  return (
    <>
      <Tally cells={hit.map(({ effect, items }) => cellOf(effect, items))} />
      {!affected.length && (
        <p className="muted">
          Nothing in the graph uses it. Ad-hoc queries and systems that were not scanned are not seen.
        </p>
      )}
      {hit.map(({ effect, title, datasets }) => (
        <List key={effect} title={title} items={datasets}>
          {(items) => items.map((item) => <Hit key={keyOf(item)} item={item} />)}
        </List>
      ))}
      <List title="Blocked" items={blocked}>
        {(item) => (
          <>
            <RefLink to={item} />
            <p>
              goes stale behind <RefLink to={item.via} />
            </p>
            <Footnote facts={item.owners} />
          </>
        )}
      </List>
      {(selection.dagster || selection.dbt) && (
        <Section title="To rebuild">
          {selection.dagster && <Copyable label="Dagster selection" text={selection.dagster} />}
          {selection.dbt && <Copyable label="dbt selector" text={selection.dbt} />}
        </Section>
      )}
    </>
  );
}

function Hit({ item }: { item: Affected }) {
  return (
    <>
      <div className="item-head">
        <RefLink to={item} />
        {item.inferred && <InferredBadge />}
      </div>
      <p>{item.reason.replace(fullName(item.via), () => shortName(item.via))}</p>
      <Footnote place={item.place} facts={item.owners} />
    </>
  );
}
