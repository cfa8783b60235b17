/** Decides what each node shows, and so how large it is. */

import { groupBy } from "../model/grouping";
import type { Column, Dataset, Graph } from "../model/lineage";
import { idOf, type Ref, splitName, systemOf } from "../model/names";
import type { Paint, Tone } from "../model/paint";
import type { Size } from "./layout";

export const HEAD = 52;
export const ROW = 24;
const BADGES = 24;
const PADDING = 5;
/** A wider dataset starts closed even in focus, or it would push its neighbours out of sight. */
const MOST_OPEN = 30;

export interface Row extends Column {
  tone?: Tone;
  focused: boolean;
}

export interface Card extends Size {
  node: Dataset;
  rows: Row[];
  /** Where the first row starts. */
  top: number;
  open: boolean;
  openByDefault: boolean;
  focused: boolean;
  tone?: Tone;
  dimmed: boolean;
  /** The direct neighbours that are not drawn. */
  more: { up: number; down: number };
}

export function cardsOf(graph: Graph, paint: Paint, subject: Ref | null, flipped: string[]): Card[] {
  const marks = groupBy(paint.marks, (mark) => idOf(mark.ref));
  const edges = graph.edges.filter((edge) => edge.change !== "removed" && edge.source !== edge.target);
  const inputs = groupBy(edges, (edge) => edge.target);
  const outputs = groupBy(edges, (edge) => edge.source);
  return graph.nodes.map((node) => {
    const mine = marks.get(node.id) ?? [];
    const focused = subject !== null && idOf(subject) === node.id;
    const openByDefault = focused && !subject.column && node.columns.length <= MOST_OPEN;
    const open = openByDefault !== flipped.includes(node.id);
    const tones = new Map(mine.toReversed().map((mark) => [mark.ref.column, mark.tone]));
    const rows = columnsOf(node, [...tones.keys()])
      .filter((column) => open || tones.has(column.name))
      .map((column) => ({
        ...column,
        tone: tones.get(column.name),
        focused: focused && subject.column === column.name,
      }));
    const tone = mine[0]?.tone;
    const hasBadges = node.state || node.gaps || node.inferred || (tone && tone !== "path");
    const top = HEAD + (hasBadges ? BADGES : 0) + PADDING;
    return {
      id: node.id,
      width: widthOf(node, rows, tone, open),
      height: rows.length ? top + rows.length * ROW + PADDING : top - PADDING,
      node,
      rows,
      top,
      open,
      openByDefault,
      focused,
      tone,
      dimmed: marks.size > 0 && !tone && !focused,
      more: {
        up: Math.max(0, node.upstream - (inputs.get(node.id)?.length ?? 0)),
        down: Math.max(0, node.downstream - (outputs.get(node.id)?.length ?? 0)),
      },
    };
  });
}

/** A painted column is drawn even if the dataset lacks it, as after a drop. */
function columnsOf(node: Dataset, painted: (string | null | undefined)[]): Column[] {
  const known = new Set(node.columns.map((column) => column.name));
  const others = painted.flatMap((name) =>
    name && !known.has(name) ? [{ name, type: null, gap: false }] : [],
  );
  return [...node.columns, ...others];
}

const WIDE = /[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}]/gu;

/** In Latin letters. */
const lengthOf = (text: string) => text.length + (text.match(WIDE)?.length ?? 0);

/** An estimate from the lengths of its texts. What still does not fit gets an ellipsis. */
function widthOf(node: Dataset, rows: Row[], tone: Tone | undefined, open: boolean): number {
  const badges = [node.state, node.gaps, node.inferred, tone !== "path" && tone].filter(Boolean).length;
  const texts = [
    lengthOf(splitName(node.dataset).leaf) * 7.6 + 46,
    systemOf(node).length * 6.5 + 110,
    ...rows.map((row) => lengthOf(row.name) * 7 + (open ? 104 : 44)),
  ];
  return Math.round(Math.max(Math.min(300, Math.max(140, ...texts)), badges * 88 + 12));
}
