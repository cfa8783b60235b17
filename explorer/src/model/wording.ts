export const count = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const words = (identifier: string) => identifier.replaceAll("_", " ");

/** An ISO time, in UTC as the commands print it. Anything else, such as "last week", is left alone. */
export function timeText(time: string): string {
  const zoned = /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(time) && !Number.isNaN(Date.parse(time));
  return zoned ? `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC` : time;
}

const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function duration(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= 2 * size || seconds % size === 0) ?? ["second", 1];
  return count(Math.floor(seconds / size), unit);
}

export function ago(time: string): string {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 120 ? "just now" : `${duration(seconds)} ago`;
}

/** Rounded down, so that only all of it is 100%. */
export const percent = (part: number, whole: number) =>
  whole ? `${Math.floor((100 * part) / whole)}%` : "–";
