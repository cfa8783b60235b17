/**
 * A layered layout, left to right. It is our own because dagre alone takes about a second for 300 nodes,
 * and the graph is laid out again whenever a node opens.
 */

import { groupBy } from "../model/grouping";

export interface Size {
  id: string;
  width: number;
  height: number;
}

export interface Box extends Size {
  x: number;
  y: number;
  layer: number;
}

export interface Layout {
  boxes: Map<string, Box>;
  /** For each node, a free lane in each layer that its long edges cross. */
  lanes: Map<string, Box[]>;
}

interface Cell extends Box {
  before: Cell[];
  after: Cell[];
  lane: boolean;
  order: number;
}

const LAYER_GAP = 48;
const NODE_GAP = 22;
const LANE_GAP = 6;
const SWEEPS = 6;

export function layOut(sizes: Size[], edges: { source: string; target: string }[], focus = ""): Layout {
  const cells = new Map(sizes.map((size) => [size.id, cellOf(size)]));
  for (const edge of edges) {
    const [source, target] = [cells.get(edge.source), cells.get(edge.target)];
    if (source && target && source !== target && !source.after.includes(target)) join(source, target);
  }
  const alone = new Set([...cells.values()].filter((cell) => !cell.before.length && !cell.after.length));
  const joined = breakCycles([...cells.values()].filter((cell) => !alone.has(cell)));
  assignLayers(joined);
  const lanes = addLanes(joined);
  const grouped = groupBy([...joined, ...[...lanes.values()].flat()], (cell) => cell.layer);
  const layers = [...grouped].sort(([a], [b]) => a - b).map(([, layer]) => layer);
  untangle(layers);
  place(layers, cells.get(focus));
  shelve([...alone], joined);
  return { boxes: cells, lanes };
}

function cellOf(size: Size): Cell {
  const { id, width, height } = size;
  return { id, width, height, x: 0, y: 0, layer: 0, order: 0, lane: false, before: [], after: [] };
}

function join(source: Cell, target: Cell) {
  source.after.push(target);
  target.before.push(source);
}

/** Drops the edges that close a cycle, and returns the cells with sources first. */
function breakCycles(cells: Cell[]): Cell[] {
  const seen = new Set<Cell>();
  const done = new Set<Cell>();
  const visit = (cell: Cell) => {
    if (seen.has(cell)) return;
    seen.add(cell);
    cell.after = cell.after.filter((next) => !seen.has(next) || done.has(next));
    cell.after.forEach(visit);
    done.add(cell);
  };
  cells.toSorted((a, b) => a.before.length - b.before.length).forEach(visit);
  for (const cell of cells) cell.before = cell.before.filter((source) => source.after.includes(cell));
  return [...done].reverse();
}

function assignLayers(sorted: Cell[]) {
  for (const cell of sorted) cell.layer = Math.max(-1, ...cell.before.map((source) => source.layer)) + 1;
  for (const cell of sorted.toReversed()) {
    const shortensEdges = cell.after.length && cell.after.length >= cell.before.length;
    if (shortensEdges) cell.layer = Math.min(...cell.after.map((target) => target.layer)) - 1;
  }
}

/** Makes every edge one layer long. The long edges of one source share their lanes. */
function addLanes(cells: Cell[]): Map<string, Cell[]> {
  const targets = cells.map((cell) => [cell, cell.after] as const);
  for (const cell of cells) Object.assign(cell, { before: [], after: [] });
  const lanes = new Map<string, Cell[]>();
  for (const [source, after] of targets) {
    const chain: Cell[] = [];
    for (const target of after) {
      const crossed = target.layer - source.layer - 1;
      while (chain.length < crossed) {
        const last = chain.at(-1) ?? source;
        const lane = { ...cellOf({ id: source.id, width: 0, height: 8 }), lane: true, layer: last.layer + 1 };
        join(last, lane);
        chain.push(lane);
      }
      join(chain[crossed - 1] ?? source, target);
    }
    lanes.set(source.id, chain);
  }
  return lanes;
}

const mean = (cells: Cell[], value: (cell: Cell) => number) =>
  cells.reduce((sum, cell) => sum + value(cell), 0) / cells.length;

function sweep(layers: Cell[][], step: (layer: Cell[], side: "before" | "after") => void) {
  for (let round = 0; round < SWEEPS; round++) {
    for (const layer of layers.toReversed()) step(layer, "after");
    for (const layer of layers) step(layer, "before");
  }
}

/** Sorts each layer by where its neighbours are, so that few edges cross. */
function untangle(layers: Cell[][]) {
  const renumber = (layer: Cell[]) => {
    for (const [index, cell] of layer.entries()) cell.order = (index + 0.5) / layer.length;
  };
  layers.forEach(renumber);
  sweep(layers, (layer, side) => {
    for (const cell of layer) if (cell[side].length) cell.order = mean(cell[side], (other) => other.order);
    renumber(layer.sort((a, b) => a.order - b.order));
  });
}

function place(layers: Cell[][], focus: Cell | undefined) {
  let x = 0;
  for (const layer of layers) {
    const width = Math.max(...layer.map((cell) => cell.width));
    for (const cell of layer) Object.assign(cell, { x, width });
    // A tall layer has steep edges, which need more room.
    const height = layer.reduce((sum, cell) => sum + cell.height, 0);
    x += width + LAYER_GAP + Math.round(Math.min(160, Math.max(0, height - 200) / 12));
    settle(layer, () => 0);
  }
  const middle = (cell: Cell) => cell.y + cell.height / 2;
  const pull = (layer: Cell[], side: "before" | "after") =>
    settle(layer, (cell) => (cell[side].length ? mean(cell[side], middle) : middle(cell)));
  sweep(layers, pull);
  // Last, outwards from the focus, so that its neighbours are near it however wide the graph grows beyond.
  const start = focus ? layers.findIndex((layer) => layer.includes(focus)) : -1;
  if (start < 0) return;
  for (const layer of layers.slice(0, start).toReversed()) pull(layer, "after");
  for (const layer of layers.slice(start + 1)) pull(layer, "before");
}

/** Puts each cell's middle as near its wish as the order and the gaps allow, by pooling those that collide. */
function settle(layer: Cell[], wish: (cell: Cell) => number) {
  const pools: { sum: number; size: number }[] = [];
  let offset = 0;
  for (const cell of layer) {
    const margin = (cell.lane ? LANE_GAP : NODE_GAP) / 2;
    const top = wish(cell) - cell.height / 2;
    cell.y = offset + margin;
    offset += cell.height + 2 * margin;
    const pool = { sum: top - cell.y, size: 1 };
    for (let last = pools.at(-1); last && last.sum / last.size > pool.sum / pool.size; last = pools.at(-1)) {
      pool.sum += last.sum;
      pool.size += last.size;
      pools.pop();
    }
    pools.push(pool);
  }
  let start = 0;
  for (const { sum, size } of pools) {
    for (const cell of layer.slice(start, start + size)) cell.y += Math.round(sum / size);
    start += size;
  }
}

/** Sets the nodes that have no edges in rows under the rest. */
function shelve(alone: Cell[], joined: Cell[]) {
  const width = Math.max(0, ...alone.map((cell) => cell.width));
  const across = Math.ceil(Math.sqrt(alone.length / 2));
  let y = Math.max(0, ...joined.map((cell) => cell.y + cell.height + 2 * NODE_GAP));
  for (let start = 0; start < alone.length; start += across) {
    const row = alone.slice(start, start + across);
    for (const [index, cell] of row.entries())
      Object.assign(cell, { x: index * (width + LAYER_GAP), y, width });
    y += Math.max(...row.map((cell) => cell.height)) + NODE_GAP;
  }
}
