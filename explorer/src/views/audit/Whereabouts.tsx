import type { Note } from "../../model/lineage";
import { type DatasetRef, type Ref, whole } from "../../model/names";
import type { Paint } from "../../model/paint";
import { count } from "../../model/wording";
import { Badge } from "../../ui/Badge";
import { Footnote } from "../../ui/Footnote";
import { RefLink } from "../../ui/Links";
import { List } from "../../ui/Section";
import { Unknowns } from "../Gaps";
import { type Row, Values } from "./Values";

const STATES = [
  ["found", "Has their rows", "found"],
  ["not_searched", "Could not be searched", "unknown"],
  ["none", "Searched, and has none", "path"],
] as const;

interface Searched extends DatasetRef {
  owners: string[];
  state: (typeof STATES)[number][0];
  how: string;
  certain: boolean;
  rows: Row[];
}

export interface Whereabouts {
  subject: Ref;
  places: Searched[];
  gaps: Note[];
}

export function paintWhereabouts({ places }: Whereabouts): Paint {
  const marks = STATES.flatMap(([state, , tone]) =>
    places.filter((place) => place.state === state).map((place) => ({ ref: whole(place), tone })),
  );
  return { marks, strokes: [], around: !marks.length };
}

export function WhereaboutsOf({ whereabouts: { places, gaps } }: { whereabouts: Whereabouts }) {
  return (
    <>
      <Unknowns notes={gaps} />
      {STATES.map(([state, title]) => (
        <List key={state} title={title} items={places.filter((place) => place.state === state)}>
          {(place) => (
            <>
              <div className="item-head">
                <RefLink to={whole(place)} />
                {state === "found" && !place.certain && <Badge hue="amber">may be others' too</Badge>}
              </div>
              <p>{place.how}</p>
              {place.rows.length > 0 && (
                <details>
                  <summary>{count(place.rows.length, "row")}</summary>
                  {place.rows.map((row, index) => (
                    <Values key={index} row={row} />
                  ))}
                </details>
              )}
              <Footnote facts={place.owners} />
            </>
          )}
        </List>
      ))}
    </>
  );
}
