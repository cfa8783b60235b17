import { type Place, placeText } from "../model/names";

/** A long path keeps its last folder and its file. */
export const shortPlace = ({ file, line }: Place) =>
  placeText({ file: file && file.length > 40 ? file.replace(/^.+(?=(\/[^/]+){2}$)/, "…") : file, line });

/** The small print under an item: its place in the code, and other short facts. */
export function Footnote({
  place,
  facts = [],
}: {
  place?: Place | null;
  facts?: (string | null | undefined)[];
}) {
  return (
    <small className="place" title={place ? placeText(place) : undefined}>
      {[place && shortPlace(place), ...facts].filter(Boolean).join(" · ")}
    </small>
  );
}
