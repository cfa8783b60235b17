import type { Step } from "../../model/lineage";
import type { DatasetRef } from "../../model/names";
import type { Mark } from "../../model/paint";
import { ToneBadge } from "../../ui/Badge";
import { Snippet } from "../../ui/Code";

export interface Change {
  change: string;
  column: string | null;
  summary: string;
  before: Step[];
  after: Step[];
}

function toneOf({ change }: Change) {
  if (change === "new" || change === "added") return "added";
  return change === "removed" || change === "dropped" ? "removed" : "edited";
}

/** A dataset is added or removed only as a whole: a change to a column leaves it changed. */
export function marksOf({ dataset, namespace }: DatasetRef, change: Change): Mark[] {
  const tone = toneOf(change);
  return [
    { ref: { dataset, namespace }, tone: change.column && change.change !== "new" ? "edited" : tone },
    { ref: { dataset, namespace, column: change.column }, tone },
  ];
}

export function Changes({ changes }: { changes: Change[] }) {
  return changes.map((change, index) => {
    const only = (steps: Step[], others: Step[]) =>
      steps.filter(({ code }) => !others.some((step) => step.code === code));
    return (
      <div key={index} className="change">
        <div className="item-head">
          <span>{change.summary}</span>
          <ToneBadge tone={toneOf(change)} />
        </div>
        {only(change.before, change.after).map(({ code }, index) => (
          <Snippet key={index} code={code} sign="-" />
        ))}
        {only(change.after, change.before).map(({ code }, index) => (
          <Snippet key={index} code={code} sign="+" />
        ))}
      </div>
    );
  });
}
