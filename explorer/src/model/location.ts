import { signal } from "./signal";
import { formatView, parseView, type View } from "./view";

const current = signal(parseView(location.search));
addEventListener("popstate", () => current.set(parseView(location.search)));

export const useView = current.useValue;
export const currentView = current.get;

/** Replaces the view. With `replace`, the Back button skips the old one. */
export function show(view: View, replace = false) {
  const query = formatView(view);
  if (query === formatView(current.get())) return;
  history[replace ? "replaceState" : "pushState"](null, "", query === "?" ? location.pathname : query);
  current.set(parseView(query));
}

export const go = (change: View, replace = false) => show({ ...current.get(), ...change }, replace);
