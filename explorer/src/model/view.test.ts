import { expect, test } from "vitest";
import { splitName } from "./names";
import { focusOn, formatView, parseView, subjectOf } from "./view";

test("any name survives the URL", () => {
  const view = { dataset: "a&b=c #d+e%", namespace: "", column: "größe,1", open: ["x::a,b", "::c"] };
  expect(parseView(formatView(view))).toEqual(view);
});

test("a dataset with no namespace is told from one whose namespace was not given", () => {
  expect(subjectOf(parseView(formatView(focusOn({ dataset: "t", namespace: null })))).name).toBe("::t");
  expect(subjectOf(parseView("?dataset=t&other=1")).name).toBe("t");
});

test.each([
  ["db.sales.orders", "db.sales", "orders"],
  ["exports/2026/orders.csv", "exports/2026", "orders.csv"],
  ["bucket/orders/", "bucket", "orders"],
  ["orders", "", "orders"],
  ["/", "", "/"],
])("%s splits into its parent and its last part", (name, parent, leaf) => {
  expect(splitName(name)).toEqual({ parent, leaf });
});
