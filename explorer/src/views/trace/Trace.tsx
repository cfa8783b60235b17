import { useCallback } from "react";
import { useFocus, usePaths } from "../../api/questions";
import { usePaint } from "../../graph/scene";
import type { Details, Hop } from "../../model/lineage";
import { go, useView } from "../../model/location";
import { keyOf, type Ref } from "../../model/names";
import { NO_PAINT, paintHops, withoutKinds } from "../../model/paint";
import { hiddenKinds, subjectOf } from "../../model/view";
import { Choice } from "../../ui/Choice";
import { Answer } from "../../ui/Notices";
import { Focus } from "../Focus";
import { Gaps } from "../Gaps";
import { usePaintOf } from "../painting";
import { Documents } from "./Documents";
import { Columns, Definitions, Facts, Tests } from "./Facts";
import { Hops } from "./Hops";
import { Overview } from "./Overview";

const DIRECTIONS = { up: "Upstream", both: "Both", down: "Downstream" };
const DEPTHS = { "1": "1", "2": "2", "3": "3", "5": "5", "10": "10" };

export function TracePanel() {
  const view = useView();
  const focus = useFocus();
  if (!view.dataset) return <Overview />;
  return (
    <>
      <Focus />
      <Choice
        label="Direction"
        value={view.direction ?? "both"}
        options={DIRECTIONS}
        onChange={(direction) => go({ direction })}
      />
      {view.column || focus.data?.subject.column ? <ColumnTrace /> : <DatasetTrace />}
    </>
  );
}

function ColumnTrace() {
  const view = useView();
  const node = useFocus().data;
  const paths = usePaths({ ...subjectOf(view), direction: view.direction, rows: view.rows === "1" });
  const { hide } = view;
  const paint = useCallback(
    ({ subject, hops }: { subject: Ref; hops: Hop[] }) =>
      paintHops(subject, withoutKinds(subject, hops, hiddenKinds({ hide })), "path"),
    [hide],
  );
  usePaintOf(paths, paint);
  return (
    <>
      <label className="check">
        <input
          type="checkbox"
          checked={view.rows === "1"}
          onChange={(event) => go({ rows: event.target.checked ? "1" : undefined })}
        />
        Also follow joins, filters and groupings
      </label>
      {node && <Facts node={node} />}
      <Answer to={paths}>
        {({ subject, hops, gaps }) => {
          const shown = withoutKinds(subject, hops, hiddenKinds(view));
          const side = (direction: string) => shown.filter((hop) => hop.direction === direction);
          return (
            <div key={keyOf(subject)}>
              {shown.length < hops.length && (
                <p className="muted">
                  Switched-off edges hide {hops.length - shown.length} of {hops.length} hops.
                </p>
              )}
              <Gaps gaps={gaps} />
              {view.direction !== "down" && (
                <Hops title="Comes from" hops={side("up")} none="No source is recorded." />
              )}
              {view.direction !== "up" && (
                <Hops title="Feeds" hops={side("down")} none="No column is known to be made from it." />
              )}
            </div>
          );
        }}
      </Answer>
      {node && <Tests node={node} />}
      {node && <Documents subject={node.subject} />}
    </>
  );
}

function DatasetTrace() {
  const view = useView();
  const focus = useFocus();
  usePaint(NO_PAINT);
  return (
    <>
      <div className="field">
        <span>Hops</span>
        <Choice label="Hops" value={view.depth ?? "3"} options={DEPTHS} onChange={(depth) => go({ depth })} />
      </div>
      <Answer to={focus}>
        {(node: Details) => (
          <div key={node.id}>
            <Facts node={node} />
            <Gaps gaps={node.gaps} />
            <Documents subject={node.subject} />
            <Columns node={node} />
            <Hops title="Rows" hops={node.hops} />
            <Tests node={node} />
            <Definitions definitions={node.definitions} lit={[]} />
          </div>
        )}
      </Answer>
    </>
  );
}
