import { groupBy } from "./grouping";
import type { EdgeKind, Hop } from "./lineage";
import { idOf, keyOf, type Ref, whole } from "./names";

export type Tone =
  | "path"
  | "fails"
  | "changes"
  | "unknown"
  | "blocked"
  | "added"
  | "removed"
  | "edited"
  | "a"
  | "b"
  | "both"
  | "tagged"
  | "sensitive"
  | "pseudonymous"
  | "maybe"
  | "masked"
  | "violates"
  | "complies"
  | "blind"
  | "found";

export interface Mark {
  ref: Ref;
  tone: Tone;
}

export interface Stroke {
  source: Ref;
  target: Ref;
  /** Left out, it is that of the edge between the two datasets. */
  kind?: EdgeKind;
  inferred: boolean;
  tone: Tone;
}

/** What a side view wants shown on the graph. Where two marks meet, the first wins. */
export interface Paint {
  marks: Mark[];
  strokes: Stroke[];
  /** Draw the neighbourhood of the focus too, or with none the whole graph. "focus" spares the whole graph. */
  around?: boolean | "focus";
  /** Also draw the datasets and edges that are gone since this time, and mark the new edges. */
  since?: string;
}

export const NO_PAINT: Paint = { marks: [], strokes: [], around: true };

export const strokeOf = (hop: Hop, tone: Tone): Stroke => ({
  source: hop.source,
  target: hop.target,
  kind: hop.kind,
  inferred: hop.origin === "inferred",
  tone,
});

export function paintHops(subject: Ref, hops: Hop[], tone: Tone): Paint {
  const refs = [subject, ...hops.flatMap((hop) => [hop.source, hop.target])];
  return { marks: refs.map((ref) => ({ ref, tone })), strokes: hops.map((hop) => strokeOf(hop, tone)) };
}

/** The edges along a chain of columns, of whatever kind joins their datasets. */
export const strokesAlong = (path: Ref[], tone: Tone): Stroke[] =>
  path.flatMap((target, index) => {
    const source = path[index - 1];
    return source ? [{ source, target, inferred: false, tone }] : [];
  });

export const paintedIds = (paint: Paint) => [...new Set(paint.marks.map((mark) => idOf(mark.ref)))];

/** The hops that still join up with the subject once the hidden kinds are taken away. */
export function withoutKinds(subject: Ref, hops: Hop[], hidden: string[]): Hop[] {
  if (!hidden.length) return hops;
  const shown = hops.filter((hop) => !hidden.includes(hop.kind));
  const kept = new Set([...reach(subject, shown, "up"), ...reach(subject, shown, "down")]);
  return shown.filter((hop) => kept.has(hop));
}

function reach(subject: Ref, hops: Hop[], direction: "up" | "down"): Hop[] {
  const [near, far] = direction === "up" ? (["target", "source"] as const) : (["source", "target"] as const);
  const mine = hops.filter((hop) => hop.direction === direction);
  const byDataset = groupBy(mine, (hop) => idOf(hop[near]));
  const seen = new Map([[keyOf(subject), subject]]);
  const found = new Set<Hop>();
  for (const ref of seen.values()) {
    for (const hop of byDataset.get(idOf(ref)) ?? []) {
      if (ref.column && ![keyOf(ref), keyOf(whole(ref))].includes(keyOf(hop[near]))) continue;
      found.add(hop);
      if (!seen.has(keyOf(hop[far]))) seen.set(keyOf(hop[far]), hop[far]);
    }
  }
  return [...found];
}
