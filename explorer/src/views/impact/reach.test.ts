import { expect, test } from "vitest";
import { cardsOf } from "../../graph/cards";
import { wiresOf } from "../../graph/wires";
import type { Dataset, EdgeKind, Graph, Hop } from "../../model/lineage";
import type { Ref } from "../../model/names";
import { withoutKinds } from "../../model/paint";
import { type Impact, paintImpact } from "./reach";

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
  return { nodes: [..."abcd"].map(node), edges };
}

function drawn(hops: Hop[], hidden: string[] = []) {
  const [graph, paint] = [graphOf(hops), paintImpact(IMPACT, hops)];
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
const IMPACT = {
  subject: ref("a.x"),
  affected: DIAMOND.slice(0, 3).map(({ source, target }) => ({
    ...target,
    via: source,
    effect: "fails",
    inferred: false,
  })),
  blocked: [] as Impact["blocked"],
} as Impact;

test("an impact paints both sides of a diamond, each edge in its own kind", () => {
  expect(drawn(DIAMOND)).toEqual([
    "a>b value fails",
    "a>c steering fails",
    "b>d value fails",
    "c>d value fails",
  ]);
});

test("an edge from a column that is not hit stays plain", () => {
  expect(drawn([...DIAMOND.slice(0, 3), hop("c.y", "d.x", "value")])).toContain("c>d value plain");
});

test("a kind that is switched off is not drawn", () => {
  expect(drawn(DIAMOND, ["value"])).toEqual(["a>c steering fails"]);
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
