import { useMemo } from "react";
import { ALL, useAnswer, useVersions } from "../../api/questions";
import { groupBy } from "../../model/grouping";
import { useView } from "../../model/location";
import { type DatasetRef, idOf, type Place, type Ref, whole } from "../../model/names";
import type { Paint } from "../../model/paint";
import { subjectOf } from "../../model/view";
import { timeText } from "../../model/wording";
import { Patch } from "../../ui/Code";
import { Footnote } from "../../ui/Footnote";
import { RefLink, ViewLink } from "../../ui/Links";
import { Answer, Failure } from "../../ui/Notices";
import { List } from "../../ui/Section";
import { Focus } from "../Focus";
import { usePaintOf } from "../painting";
import { type Change, Changes, marksOf } from "./Changes";
import { Timeline } from "./Timeline";

interface Diff {
  since: string;
  changes: (Change & DatasetRef)[];
  patches: (DatasetRef & { patch: string })[];
}

interface History {
  subject: Ref;
  versions: (DatasetRef & {
    at: string;
    commit: string | null;
    run_id: string | null;
    place: Place;
    changes: Change[];
  })[];
}

export function HistoryPanel() {
  const view = useView();
  const versions = useVersions();
  const moments = useMemo(
    () => versions.data?.versions.map(({ at }) => at).toReversed() ?? [],
    [versions.data],
  );
  const shown = view.at ? moments.indexOf(view.at) : moments.length - 1;
  const before = view.dataset ? undefined : moments[shown - 1];
  return (
    <>
      <Focus title="What changed, and when?" />
      <Timeline moments={moments} since={before} />
      <Failure error={versions.error} />
      {view.dataset && !view.since ? (
        <Versions moments={moments} />
      ) : (
        !versions.isLoading && <Difference since={view.since ?? before} />
      )}
    </>
  );
}

function paintDiff({ changes, since }: Diff): Paint {
  return { marks: changes.flatMap((change) => marksOf(change, change)), strokes: [], around: true, since };
}

/** How the whole graph differs between `since` and the moment shown. */
function Difference({ since }: { since: string | undefined }) {
  const { dataset } = useView();
  const diff = useAnswer<Diff>("diff", since ? { since, limit: ALL } : null);
  usePaintOf(diff, paintDiff);
  if (!since) return <p className="muted">Give a time to see what has changed since.</p>;
  return (
    <Answer to={diff}>
      {({ changes, patches, since }) => (
        <List
          title={dataset ? "Changed in the whole graph" : "Changed"}
          items={[...groupBy(changes, idOf)]}
          none={`Nothing has changed since ${timeText(since)}.`}
        >
          {([id, mine]) => {
            const patch = patches.find((each) => idOf(each) === id)?.patch;
            return (
              <>
                {mine[0] && <RefLink to={whole(mine[0])} />}
                <Changes changes={mine} />
                {patch && (
                  <details>
                    <summary>The code's changed lines</summary>
                    <Patch patch={patch} />
                  </details>
                )}
              </>
            );
          }}
        </List>
      )}
    </Answer>
  );
}

function paintVersions({ versions }: History): Paint {
  const marks = versions.flatMap((version) =>
    version.changes.filter(({ change }) => change !== "new").flatMap((change) => marksOf(version, change)),
  );
  return { marks, strokes: [], around: true };
}

/** The versions of the focus, and for a column those of all that feeds it. */
function Versions({ moments }: { moments: string[] }) {
  const history = useAnswer<History>("history", { ...subjectOf(useView()), limit: ALL });
  usePaintOf(history, paintVersions);
  return (
    <Answer to={history}>
      {({ versions }) => (
        <List title="Versions" items={versions} none="No job that writes it is recorded.">
          {(version) => {
            const since = moments.findLast((moment) => Date.parse(moment) < Date.parse(version.at));
            const cause = version.commit
              ? `commit ${version.commit.slice(0, 8)}`
              : version.run_id && `run ${version.run_id.slice(0, 8)}`;
            return (
              <>
                <div className="item-head">
                  <RefLink to={whole(version)} />
                  <ViewLink title="Show the graph at this version" change={{ at: version.at, since }}>
                    <small>{timeText(version.at)}</small>
                  </ViewLink>
                </div>
                <Changes changes={version.changes} />
                <Footnote place={version.place} facts={[cause]} />
              </>
            );
          }}
        </List>
      )}
    </Answer>
  );
}
