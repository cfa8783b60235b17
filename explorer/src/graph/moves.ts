/** What a click or a key does to a card. */

import { currentView, go } from "../model/location";
import { focusOn, toggled } from "../model/view";
import type { Card } from "./cards";

export function pick(card: Card, column: string | null) {
  const { dataset, namespace } = card.node;
  const { view } = currentView();
  go({
    ...focusOn({ dataset, namespace, column }),
    view: view === "impact" || view === "history" ? view : undefined,
    open: column && card.open ? [card.id] : undefined,
  });
}

export const flip = (card: Card) => go({ open: toggled(currentView().open, card.id) }, true);

export function expand(card: Card, direction: "up" | "down") {
  if (card.more[direction])
    go({ expand: [...new Set([...(currentView().expand ?? []), `${direction}:${card.id}`])] });
}

const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Returns whether the key meant anything. */
export function press(key: string, card: Card, from: HTMLElement): boolean {
  const arrow = ARROWS[key];
  if (arrow) nearest(from, ...arrow)?.focus({ preventScroll: true });
  else if (key === "o") flip(card);
  else if (key === "[" || key === "]") expand(card, key === "[" ? "up" : "down");
  else return false;
  return true;
}

/** The closest head or row in a direction. Up and down stay in the layer. */
function nearest(from: HTMLElement, dx: number, dy: number): HTMLElement | undefined {
  const here = from.getBoundingClientRect();
  let best: { stop: HTMLElement; cost: number } | undefined;
  for (const stop of document.querySelectorAll<HTMLElement>("[data-stop]")) {
    const there = stop.getBoundingClientRect();
    const [x, y] = [there.left - here.left, there.top - here.top];
    const sameLayer = Math.abs(x) < here.width / 2;
    if (dx ? sameLayer || x * dx < 0 : !sameLayer || y * dy <= 0) continue;
    const cost = Math.abs(x) * 2 + Math.abs(y);
    if (!best || cost < best.cost) best = { stop, cost };
  }
  return best?.stop;
}
