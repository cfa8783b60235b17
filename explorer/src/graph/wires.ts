/** Decides which lines are drawn between the cards, and their curves. */

import { groupBy } from "../model/grouping";
import type { EdgeKind, Graph } from "../model/lineage";
import { idOf, type Ref } from "../model/names";
import { type Paint, type Stroke, strokeOf, type Tone } from "../model/paint";
import { type Card, HEAD, ROW } from "./cards";
import type { Box, Layout } from "./layout";

/** A dataset, and the index of one of its card's rows, or -1 for its head. */
type End = [id: string, row: number];

export interface Wire {
  from: End;
  to: End;
  kind: EdgeKind;
  inferred: boolean;
  tone?: Tone;
}

const STRONGEST_FIRST: EdgeKind[] = ["value", "steering", "table", "rows"];

const pairOf = (source: string, target: string) => `${source}\n${target}`;

export function wiresOf(graph: Graph, cards: Card[], paint: Paint, hidden: string[]): Wire[] {
  const byId = new Map(cards.map((card) => [card.id, card]));
  const strongest = (kinds: EdgeKind[]) =>
    STRONGEST_FIRST.find((kind) => kinds.includes(kind) && !hidden.includes(kind));
  const kinds = new Map(graph.edges.map((edge) => [pairOf(edge.source, edge.target), edge.kinds]));
  const end = (ref: Ref): End => [
    idOf(ref),
    byId.get(idOf(ref))?.rows.findIndex((row) => row.name === ref.column) ?? -1,
  ];
  const wireOf = (stroke: Stroke, tone?: Tone): Wire[] => {
    const [from, to] = [end(stroke.source), end(stroke.target)];
    // That one dataset needs another is no sign that their columns are unknown.
    const own =
      stroke.kind === "table" && !stroke.source.column && !stroke.target.column ? null : stroke.kind;
    const kind = strongest(own ? [own] : (kinds.get(pairOf(from[0], to[0])) ?? ["table"]));
    return kind && byId.has(from[0]) && byId.has(to[0])
      ? [{ from, to, kind, inferred: stroke.inferred, tone }]
      : [];
  };
  const painted = paint.strokes.flatMap((stroke) => wireOf(stroke, stroke.tone));
  const columns = (graph.links ?? [])
    .filter((hop) => byId.get(idOf(hop.source))?.open && byId.get(idOf(hop.target))?.open)
    .flatMap((hop) => wireOf(strokeOf(hop, "path")));
  const covered = new Set([...painted, ...columns].map((wire) => pairOf(wire.from[0], wire.to[0])));
  const wholes = graph.edges.flatMap(({ source, target, kinds, inferred, change }): Wire[] => {
    const kind = strongest(kinds);
    if (!kind || (!change && covered.has(pairOf(source, target)))) return [];
    return [{ from: [source, -1], to: [target, -1], kind, inferred, tone: change }];
  });
  const all = [...painted, ...columns, ...wholes];
  return [...groupBy(all, (wire) => [...wire.from, ...wire.to].join("\n")).values()].map(merge);
}

/** Lines with the same ends would hide each other, so one stands for all: a painted one, and the strongest. */
function merge(same: Wire[]): Wire {
  const rank = (wire: Wire) => (wire.tone ? 0 : 10) + STRONGEST_FIRST.indexOf(wire.kind);
  const best = same.reduce((a, b) => (rank(b) < rank(a) ? b : a));
  return { ...best, inferred: same.some((wire) => wire.inferred && wire.tone === best.tone) };
}

export interface Curve extends Wire {
  path: string;
  /** A point on it, for a label. */
  label: Point;
  tip: Point;
}

export function curvesOf(wires: Wire[], cards: Card[], layout: Layout): Curve[] {
  const tops = new Map(cards.map((card) => [card.id, card.top]));
  const heightAt = (box: Box, row: number) =>
    box.y + (row < 0 ? HEAD / 2 : (tops.get(box.id) ?? 0) + (row + 0.5) * ROW);
  return wires.flatMap((wire) => {
    const [source, target] = [layout.boxes.get(wire.from[0]), layout.boxes.get(wire.to[0])];
    if (!source || !target) return [];
    const start: Point = [source.x + source.width, heightAt(source, wire.from[1])];
    const finish: Point = [target.x - 1, heightAt(target, wire.to[1])];
    if (target.x <= source.x)
      return [{ ...wire, tip: finish, ...loopBack(start, finish, Math.min(source.y, target.y) - 11) }];
    const lanes = (layout.lanes.get(source.id) ?? []).filter((lane) => lane.layer < target.layer);
    return [{ ...wire, tip: finish, ...forward(start, finish, lanes, (Math.max(0, wire.from[1]) % 3) * 4) }];
  });
}

type Point = [x: number, y: number];
type Shape = Pick<Curve, "path" | "label">;

function forward(start: Point, finish: Point, lanes: Box[], shift: number): Shape {
  let [x, y] = start;
  let path = `M${x} ${y}`;
  const bend = (toX: number, toY: number) => `C${(x + toX) / 2} ${y} ${(x + toX) / 2} ${toY} ${toX} ${toY}`;
  for (const lane of lanes) {
    path += `${bend(lane.x, lane.y + shift)}h${lane.width}`;
    [x, y] = [lane.x + lane.width, lane.y + shift];
  }
  const [endX, endY] = [finish[0] - 6, finish[1]];
  return { path: `${path}${bend(endX, endY)}`, label: [(x + endX) / 2, (y + endY) / 2] };
}

/** An edge of a cycle, or from a dataset to itself, goes back over the top. */
function loopBack([x, y]: Point, [endX, endY]: Point, over: number): Shape {
  const out = `M${x} ${y}C${x + 26} ${y} ${x + 26} ${over} ${x} ${over}`;
  const back = `H${endX}C${endX - 26} ${over} ${endX - 30} ${endY} ${endX - 6} ${endY}`;
  return { path: out + back, label: [(x + endX) / 2, over] };
}
