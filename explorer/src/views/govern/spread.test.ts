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
  certain: true,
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
    place([raw, staged, opaque], { certain: false }),
  ],
  stops: [{ ...counted, source: raw, via: staged, reason: "counted" }],
  warnings: [],
};

const steps = (focus: ReturnType<typeof ref>) =>
  paintSpread(spread, focus).strokes.map(
    ({ source, target, tone }) => `${source.dataset} ${tone} ${target.dataset}`,
  );

test("a focus shows its field before and after it, certain up to a gap and stopped by a mask", () => {
  for (const focus of [raw, staged, counted, ref("opaque", "note")]) {
    expect(steps(focus)).toEqual(["raw sensitive staged", "staged maybe opaque", "staged masked counted"]);
  }
});

test("a gap that is listed under another field is not hidden", () => {
  const { tagged, places, stops } = spreadAt(spread, other);
  expect([tagged, places, stops].map((refs) => refs.map(({ dataset }) => dataset))).toEqual([
    ["other"],
    ["other", "opaque"],
    [],
  ]);
});

test("a column that nothing reaches has no places", () => {
  expect(spreadAt(spread, ref("staged", "city")).places).toEqual([]);
});
