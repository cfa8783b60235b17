import { Zap } from "lucide-react";
import { useMemo } from "react";
import { ALL, useAnswer, useFocus, usePaths } from "../../api/questions";
import { usePaint } from "../../graph/scene";
import { go, useView } from "../../model/location";
import { fullName, shortName } from "../../model/names";
import { NO_PAINT } from "../../model/paint";
import { subjectOf } from "../../model/view";
import { InferredBadge, ToneBadge } from "../../ui/Badge";
import { Choice } from "../../ui/Choice";
import { Copyable } from "../../ui/Code";
import { Entry } from "../../ui/Entry";
import { Footnote } from "../../ui/Footnote";
import { RefLink } from "../../ui/Links";
import { Answer, Empty } from "../../ui/Notices";
import { List, Section } from "../../ui/Section";
import { Focus } from "../Focus";
import { EFFECTS, type Impact, paintImpact } from "./reach";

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
  const { affected, blocked, selection, counts } = impact;
  return (
    <>
      <div className="tally">
        {EFFECTS.map(([effect]) => (
          <div key={effect} data-tone={effect} data-none={!counts[effect] || undefined}>
            <b>{counts[effect].toLocaleString("en")}</b>
            <ToneBadge tone={effect} />
          </div>
        ))}
      </div>
      {affected.length > 0 && <small>Each column counts, and each dataset that is hit as a whole.</small>}
      {!affected.length && (
        <p className="muted">
          Nothing in the graph uses it. Ad-hoc queries and systems that were not scanned are not seen.
        </p>
      )}
      {EFFECTS.map(([effect, title]) => (
        <List key={effect} title={title} items={affected.filter((item) => item.effect === effect)}>
          {(item) => (
            <>
              <div className="item-head">
                <RefLink to={item} />
                {item.inferred && <InferredBadge />}
              </div>
              <p>{item.reason.replace(fullName(item.via), () => shortName(item.via))}</p>
              <Footnote place={item.place} facts={item.owners} />
            </>
          )}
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
