import type { Ref } from "./names";

const KEYS = [
  "view",
  "dataset",
  "namespace",
  "column",
  "direction",
  "depth",
  "rows",
  "change",
  "to",
  "with",
  "tag",
  "kind",
  "answer",
  "at",
  "since",
  "hide",
  "q",
  "chat",
] as const;
const LISTS = ["open", "expand"] as const;

export type Settings = { [key in (typeof KEYS)[number]]?: string };

/** All that the page shows. It is the URL's query string. */
export type View = Settings & { [key in (typeof LISTS)[number]]?: string[] };

export function parseView(query: string): View {
  const params = new URLSearchParams(query);
  const view: View = {};
  for (const key of KEYS) {
    const value = params.get(key);
    // An empty namespace means "the dataset that has none", and an empty `q` opens the search.
    if (value || (value === "" && (key === "namespace" || key === "q"))) view[key] = value;
  }
  for (const key of LISTS) if (params.has(key)) view[key] = params.getAll(key);
  return view;
}

export function formatView(view: View): string {
  const params = new URLSearchParams();
  for (const key of KEYS) if (view[key] !== undefined) params.set(key, view[key]);
  for (const key of LISTS) for (const value of view[key] ?? []) params.append(key, value);
  return `?${params}`;
}

/** The change that moves the focus, and forgets what belonged to the old one. */
export const focusOn = (ref: Ref | null): View => ({
  dataset: ref?.dataset,
  namespace: ref ? (ref.namespace ?? "") : undefined,
  column: ref?.column ?? undefined,
  to: undefined,
  answer: undefined,
  q: undefined,
  open: undefined,
  expand: undefined,
});

/** The focus, as the API's parameters. */
export const subjectOf = (view: View) => ({
  name: view.dataset && view.namespace !== undefined ? `${view.namespace}::${view.dataset}` : view.dataset,
  column: view.dataset && view.column,
});

export const hiddenKinds = (view: View) => view.hide?.split(",") ?? [];

export const toggled = (list: string[] | undefined, item: string) =>
  list?.includes(item) ? list.filter((other) => other !== item) : [...(list ?? []), item];
