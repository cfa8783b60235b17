import { expect, test } from "vitest";
import { type Box, layOut } from "./layout";

function randomGraph(seed: number, cyclic: boolean) {
  let state = seed;
  const below = (n: number) => {
    state = (state * 48271) % 2147483647;
    return state % n;
  };
  const size = 2 + below(40);
  const sizes = Array.from({ length: size }, (_, n) => ({
    id: `${n}`,
    width: 100 + below(200),
    height: 52 + below(300),
  }));
  const pairs = Array.from({ length: below(2 * size) }, () => [below(size), below(size)] as const);
  const edges = pairs
    .filter(([a, b]) => cyclic || a < b)
    .map(([a, b]) => ({ source: `${a}`, target: `${b}` }));
  return { sizes, edges };
}

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const SEEDS = Array.from({ length: 60 }, (_, n) => n + 1);

test.each([false, true])("no node covers another, or a lane (cycles: %s)", (cyclic) => {
  for (const seed of SEEDS) {
    const { sizes, edges } = randomGraph(seed, cyclic);
    const { boxes, lanes } = layOut(sizes, edges, "1");
    const all = [...boxes.values(), ...[...lanes.values()].flat()];
    expect(boxes.size).toBe(sizes.length);
    expect(all.filter((box) => !Number.isFinite(box.x + box.y))).toEqual([]);
    expect(all.filter((a) => all.some((b) => a !== b && overlap(a, b))).map(({ id }) => id)).toEqual([]);
  }
});

test("without cycles, every edge runs left to right, with a lane in each layer between", () => {
  for (const seed of SEEDS) {
    const { sizes, edges } = randomGraph(seed, false);
    const { boxes, lanes } = layOut(sizes, edges);
    for (const edge of edges) {
      const [source, target] = [boxes.get(edge.source) as Box, boxes.get(edge.target) as Box];
      expect(source.x + source.width).toBeLessThan(target.x);
      expect(lanes.get(edge.source)?.length).toBeGreaterThanOrEqual(target.layer - source.layer - 1);
    }
  }
});

test("two chains that are listed crosswise come out straight", () => {
  const sizes = [..."abyx"].map((id) => ({ id, width: 100, height: 50 }));
  const { boxes } = layOut(sizes, [
    { source: "a", target: "x" },
    { source: "b", target: "y" },
  ]);
  expect([boxes.get("x")?.y, boxes.get("y")?.y]).toEqual([boxes.get("a")?.y, boxes.get("b")?.y]);
});

test("the inputs of the focus stay beside it, however many lie behind them", () => {
  const sizes = Array.from({ length: 255 }, (_, n) => ({ id: `${n + 1}`, width: 100, height: 50 }));
  const edges = sizes.slice(1).map(({ id }) => ({ source: id, target: `${Number(id) >> 1}` }));
  const { boxes } = layOut(sizes, edges, "1");
  const distances = ["2", "3"].map((id) => Math.abs((boxes.get(id) as Box).y - (boxes.get("1") as Box).y));
  expect(Math.max(...distances)).toBeLessThan(50);
});
