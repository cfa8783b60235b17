import { keyOf, meets, type Place, type Ref } from "../../model/names";
import { NO_PAINT, type Paint, strokesAlong } from "../../model/paint";

export interface Reached extends Ref {
  source: Ref;
  certain: boolean;
  form: "plain" | "pseudonymous";
  /** From the tagged field to this place. */
  route: Ref[];
  reason: string;
  owners: string[];
  place: Place;
}

export interface Spread {
  tag: string;
  tagged: (Ref & { by: string })[];
  places: Reached[];
  stops: (Ref & { source: Ref; via: Ref; reason: string })[];
  warnings: string[];
}

/**
 * The tagged fields that get to the focus, and everywhere else that they go. What lies behind a gap is listed
 * under its nearest source only, so all of it stays: it may hold these fields too.
 */
export function spreadAt(spread: Spread, focus: Ref | undefined): Spread {
  if (!focus) return spread;
  const arriving = [...spread.places, ...spread.stops].filter((item) => meets(item, focus));
  const sources = new Set(arriving.map(({ source }) => keyOf(source)));
  const mine = ({ source }: { source: Ref }) => sources.has(keyOf(source));
  return {
    ...spread,
    tagged: spread.tagged.filter((source) => mine({ source })),
    places: spread.places.filter((place) => mine(place) || (sources.size > 0 && !place.certain)),
    stops: spread.stops.filter(mine),
  };
}

const WORST_FIRST = ["tagged", "sensitive", "pseudonymous", "maybe"] as const;

export function toneOf({ certain, form, route }: Reached): (typeof WORST_FIRST)[number] {
  if (route.length === 1) return "tagged";
  if (!certain) return "maybe";
  return form === "plain" ? "sensitive" : "pseudonymous";
}

const wayTo = (ref: Ref, source: Ref) => `${keyOf(source)}\n${keyOf(ref)}`;

/** Each step on the way to a place keeps its own tone: a path is certain up to its gap. */
export function paintSpread(whole: Spread, focus: Ref | undefined): Paint {
  const { places, stops } = spreadAt(whole, focus);
  const known = new Map(whole.places.map((place) => [wayTo(place, place.source), place]));
  const paths = [
    ...places.map(({ route, source }) => ({ route, source })),
    ...stops.map(({ via, source }) => ({ route: known.get(wayTo(via, source))?.route ?? [], source })),
  ];
  const steps = new Set(
    paths.flatMap(({ route, source }) => route.flatMap((ref) => known.get(wayTo(ref, source)) ?? [])),
  );
  const shown = WORST_FIRST.flatMap((tone) => [...steps].filter((step) => toneOf(step) === tone));
  if (!shown.length) return NO_PAINT;
  return {
    marks: [
      ...shown.map((ref) => ({ ref, tone: toneOf(ref) })),
      ...stops.map((ref) => ({ ref, tone: "masked" as const })),
    ],
    strokes: [
      ...shown.flatMap((step) => strokesAlong(step.route.slice(-2), toneOf(step))),
      ...stops.flatMap((stop) => strokesAlong([stop.via, stop], "masked")),
    ],
  };
}
