import { Zap } from "lucide-react";
import { ALL, useAnswer, useFocus } from "../api/questions";
import { go, useView } from "../model/location";
import { fullName, type Place, type Ref, shortName } from "../model/names";
import type { Paint, Tone } from "../model/paint";
import { subjectOf } from "../model/view";
import { InferredBadge, ToneBadge } from "../ui/Badge";
import { Choice } from "../ui/Choice";
import { Copyable } from "../ui/Code";
import { Entry } from "../ui/Entry";
import { Footnote } from "../ui/Footnote";
import { RefLink } from "../ui/Links";
import { Answer, Empty } from "../ui/Notices";
import { List, Section } from "../ui/Section";
import { Focus } from "./Focus";
import { usePaintOf } from "./painting";

const EFFECTS = [
  ["fails", "Will fail"],
  ["changes", "Will change"],
  ["unknown", "Unknown"],
] as const;
const CHANGES = { drop: "Drop", rename: "Rename", type: "Retype", logic: "New logic" };

type Effect = (typeof EFFECTS)[number][0];

interface Reached extends Ref {
  via: Ref;
  owners: string[];
}

interface Affected extends Reached {
  effect: Effect;
  reason: string;
  inferred: boolean;
  place: Place;
}

interface Impact {
  subject: Ref;
  affected: Affected[];
  blocked: Reached[];
  selection: { dagster: string; dbt: string };
  counts: Record<Effect, number>;
}

function paintImpact({ subject, affected, blocked }: Impact): Paint {
  const worstFirst = EFFECTS.flatMap(([effect]) => affected.filter((item) => item.effect === effect));
  const stroke = (item: Reached, tone: Tone, inferred: boolean) => ({
    source: item.via,
    target: item,
    inferred,
    tone,
  });
  return {
    marks: [
      { ref: subject, tone: "path" },
      ...worstFirst.map((ref) => ({ ref, tone: ref.effect })),
      ...blocked.map((ref) => ({ ref, tone: "blocked" as const })),
    ],
    strokes: [
      ...worstFirst.map((item) => stroke(item, item.effect, item.inferred)),
      ...blocked.map((item) => stroke(item, "blocked", false)),
    ],
    spreads: true,
  };
}

export function ImpactPanel() {
  const view = useView();
  const column = useFocus().data?.subject.column;
  const change = view.change ?? (view.to ? "rename" : "drop");
  const impact = useAnswer<Impact>(
    "impact",
    view.dataset ? { ...subjectOf(view), change, to: view.to, limit: ALL } : null,
  );
  usePaintOf(impact, paintImpact);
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
