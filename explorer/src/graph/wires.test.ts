import { expect, test } from "vitest";
import type { Dataset, EdgeKind, Graph, Hop } from "../model/lineage";
import type { Ref } from "../model/names";
import { type Paint, withoutKinds } from "../model/paint";
import { cardsOf } from "./cards";
import { wiresOf } from "./wires";

function ref(name: string): Ref {
  const [dataset = "", column = null] = name.split(".");
  return { dataset, namespace: null, column };
}

const hop = (source: string, target: string, kind: EdgeKind, direction?: "up" | "down") =>
  ({ source: ref(source), target: ref(target), kind, origin: "parsed", direction }) as Hop;

const node = (dataset: string) =>
  ({ id: `::${dataset}`, dataset, system: "dbt", columns: [{ name: "x" }, { name: "y" }] }) as Dataset;

function graphOf(links: Hop[]): Graph {
  const edges = links.map(({ source, target, kind }) => ({
    source: `::${source.dataset}`,
    target: `::${target.dataset}`,
    kinds: [kind],
    inferred: false,
  }));
  return { nodes: [..."abcd"].map(node), edges, links };
}

function drawn(graph: Graph, paint: Paint, hidden: string[] = []) {
  const wires = wiresOf(graph, cardsOf(graph, paint, null, []), paint, hidden);
  return wires
    .map(({ from, to, kind, tone }) => `${from[0].slice(2)}>${to[0].slice(2)} ${kind} ${tone ?? "plain"}`)
    .sort();
}

const DIAMOND = [
  hop("a.x", "b.x", "value"),
  hop("a.x", "c.x", "steering"),
  hop("b.x", "d.x", "value"),
  hop("c.x", "d.x", "value"),
];
const IMPACT: Paint = {
  marks: [
    { ref: ref("a.x"), tone: "path" },
    ...["b.x", "c.x", "d.x"].map((name) => ({ ref: ref(name), tone: "fails" as const })),
  ],
  strokes: DIAMOND.slice(0, 3).map(({ source, target }) => ({
    source,
    target,
    inferred: false,
    tone: "fails",
  })),
  spreads: true,
};

test("an impact paints both sides of a diamond, each edge in its own kind", () => {
  expect(drawn(graphOf(DIAMOND), IMPACT)).toEqual([
    "a>b value fails",
    "a>c steering fails",
    "b>d value fails",
    "c>d value fails",
  ]);
});

test("an edge from a column that is not hit stays plain", () => {
  const graph = graphOf([...DIAMOND.slice(0, 3), hop("c.y", "d.x", "value")]);
  expect(drawn(graph, IMPACT)).toContain("c>d value plain");
});

test("a kind that is switched off is not drawn", () => {
  expect(drawn(graphOf(DIAMOND), IMPACT, ["value"])).toEqual(["a>c steering fails"]);
});

test("switching a kind off also cuts what lay only behind it", () => {
  const hops = [
    hop("b.x", "c.x", "steering", "up"),
    hop("a.x", "b.x", "value", "up"),
    hop("a.y", "c.x", "value", "up"),
    hop("c.x", "d.x", "value", "down"),
  ];
  expect(withoutKinds(ref("c.x"), hops, ["steering"])).toEqual(hops.slice(2));
});
