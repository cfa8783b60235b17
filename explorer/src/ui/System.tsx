import { systemOf } from "../model/names";
import type { Hue } from "./Badge";

// Red, amber and green are kept for states.
const HUES: Record<string, Hue> = {
  dbt: "blue",
  dagster: "violet",
  airflow: "teal",
  kafka: "teal",
  superset: "teal",
};

export function System({ of }: { of: Parameters<typeof systemOf>[0] }) {
  const name = systemOf(of);
  return (
    <span className="system" data-hue={HUES[name] ?? "grey"}>
      {name}
    </span>
  );
}
