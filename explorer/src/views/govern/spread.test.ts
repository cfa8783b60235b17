import { expect, test } from "vitest";
import { paintSpread, type Reached, type Spread, spreadAt } from "./spread";

const ref = (dataset: string, column: string | null = "email") => ({ dataset, namespace: null, column });
const [raw, staged, opaque, counted, other] = [
  ref("raw"),
  ref("staged"),
  ref("opaque", null),
  ref("counted"),
  ref("other"),
];

const place = (route: ReturnType<typeof ref>[], more: Partial<Reached> = {}): Reached => ({
  ...(route.at(-1) ?? raw),
  source: route[0] ?? raw,
  route,
  certainty: "reaches",
  form: "plain",
  reason: "",
  owners: [],
  place: { file: null, line: null },
  ...more,
});

const spread: Spread = {
  tag: "pii",
  tagged: [raw, other].map((each) => ({ ...each, by: "dbt" })),
  places: [
    place([raw]),
    place([other]),
    place([raw, staged]),
    place([raw, staged, opaque], { certainty: "may_reach" }),
  ],
  stops: [{ ...counted, source: raw, via: staged, reason: "counted" }],
  warnings: [],
};

const steps = (focus: ReturnType<typeof ref>) =>
  paintSpread(spread, focus).strokes.map(
    ({ source, target, tone }) => `${source.dataset} ${tone} ${target.dataset}`,
  );

test("a path is certain up to its gap, and any column behind the gap may be reached", () => {
  expect(steps(ref("opaque", "note"))).toEqual(["raw sensitive staged", "staged maybe opaque"]);
});

test("a masked column shows the way to its mask", () => {
  expect(steps(counted)).toEqual(["raw sensitive staged", "staged masked counted"]);
});

test("a focus keeps only its own tagged fields", () => {
  expect(spreadAt(spread, staged).tagged.map(({ dataset }) => dataset)).toEqual(["raw"]);
  expect(spreadAt(spread, ref("staged", "city")).places).toEqual([]);
});
