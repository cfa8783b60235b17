import { useState } from "react";

/** A switch that the browser remembers. */
export function usePreference(name: string, otherwise: boolean) {
  const key = `lineage-${name}`;
  const [value, setValue] = useState(() => (localStorage.getItem(key) ?? String(otherwise)) === "true");
  const set = (next: boolean) => {
    localStorage.setItem(key, String(next));
    setValue(next);
  };
  return [value, set] as const;
}
