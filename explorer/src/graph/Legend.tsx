import type { EdgeKind } from "../model/lineage";
import { go, useView } from "../model/location";
import { hiddenKinds, toggled } from "../model/view";

const KINDS: [EdgeKind, string, string][] = [
  ["value", "Value", "The source is part of the value"],
  ["steering", "Steering", "The source decides the value, as a condition or a window's key does"],
  ["rows", "Rows", "The source joins, filters, groups or sorts the rows"],
  ["table", "Table", "Known only at table level: the columns are not"],
];

/** Says what each kind of line means, and switches it. */
export function Legend() {
  const hidden = hiddenKinds(useView());
  return (
    <fieldset className="float legend" aria-label="Kinds of edge">
      {KINDS.map(([kind, label, meaning]) => (
        <button
          key={kind}
          type="button"
          title={meaning}
          aria-pressed={!hidden.includes(kind)}
          onClick={() => go({ hide: toggled(hidden, kind).join(",") || undefined }, true)}
        >
          <svg width="22" height="8" aria-hidden="true">
            <g className="sample" data-kind={kind}>
              <path d="M1 4h20" />
            </g>
          </svg>
          {label}
        </button>
      ))}
      <span title="A guess that nobody has accepted yet">
        <i className="guess">?</i>Inferred
      </span>
    </fieldset>
  );
}
