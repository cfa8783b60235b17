import { useEffect, useState } from "react";
import { go, useView } from "../../model/location";
import { timeText } from "../../model/wording";
import { Entry } from "../../ui/Entry";

/** `moments` are the times at which the graph changed, oldest first. */
export function Timeline({ moments, since }: { moments: string[]; since: string | undefined }) {
  const { at, since: given } = useView();
  const last = moments.length - 1;
  const position = at ? moments.findLastIndex((moment) => Date.parse(moment) <= Date.parse(at)) : last;
  const [dragged, setDragged] = useState<number | null>(null);
  // The graph follows the slider only once it rests.
  useEffect(() => {
    if (dragged === null) return;
    const timer = setTimeout(() => {
      go({ at: dragged === last ? undefined : moments[dragged], since: undefined });
      setDragged(null);
    }, 160);
    return () => clearTimeout(timer);
  }, [dragged, last, moments]);
  const value = dragged ?? Math.max(0, position);
  return (
    <div className="timeline">
      {last > 0 && (
        <label>
          <span>
            <b>
              {dragged === null && position < 0 ? "Version" : `Version ${value + 1} of ${moments.length}`}
            </b>
            <small>{timeText((dragged === null && position < 0 ? at : moments[value]) ?? "")}</small>
          </span>
          <input
            type="range"
            aria-label="Version"
            max={last}
            value={value}
            onChange={(event) => setDragged(event.target.valueAsNumber)}
          />
        </label>
      )}
      <Entry
        label="Show at"
        value={at && timeText(at)}
        placeholder="now, or a date"
        onCommit={(at) => go({ at })}
      />
      <Entry
        label="Changes since"
        value={given && timeText(given)}
        placeholder={since ? "the version before" : "last week, or a date"}
        onCommit={(since) => go({ since })}
      />
    </div>
  );
}
