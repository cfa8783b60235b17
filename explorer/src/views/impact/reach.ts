import type { Hop } from "../../model/lineage";
import { idOf, keyOf, type Place, type Ref, whole } from "../../model/names";
import { type Paint, strokeOf, type Tone } from "../../model/paint";

export const EFFECTS = [
  ["fails", "Will fail"],
  ["changes", "Will change"],
  ["unknown", "Unknown"],
] as const;

type Effect = (typeof EFFECTS)[number][0];

interface Reached extends Ref {
  via: Ref;
  owners: string[];
}

export interface Affected extends Reached {
  effect: Effect;
  reason: string;
  inferred: boolean;
  place: Place;
}

export interface Impact {
  subject: Ref;
  affected: Affected[];
  blocked: Reached[];
  selection: { dagster: string; dbt: string };
}

/** The impact gives one way to each item, with no kind. The `hops` downstream give the kinds, and the other ways. */
export function paintImpact({ subject, affected, blocked }: Impact, hops: Hop[]): Paint {
  const worstFirst = EFFECTS.flatMap(([effect]) => affected.filter((item) => item.effect === effect));
  const effects = new Map(worstFirst.toReversed().map((item) => [keyOf(item), item.effect]));
  const isHit = (ref: Ref) =>
    effects.has(keyOf(ref)) || (subject.column ? keyOf(ref) === keyOf(subject) : idOf(ref) === idOf(subject));
  const lit = hops.flatMap((hop) => {
    const effect = effects.get(keyOf(hop.target));
    return effect && isHit(hop.source) ? [strokeOf(hop, effect)] : [];
  });
  const way = (from: Ref, to: Ref) => `${keyOf(from)}\n${keyOf(to)}`;
  const drawn = new Set(
    lit.flatMap(({ source, target }) =>
      [source, whole(source)].flatMap((from) => [way(from, target), way(from, whole(target))]),
    ),
  );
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
      ...lit,
      ...worstFirst
        .filter((item) => !drawn.has(way(item.via, item)))
        .map((item) => stroke(item, item.effect, item.inferred)),
      ...blocked.map((item) => stroke(item, "blocked", false)),
    ],
  };
}
