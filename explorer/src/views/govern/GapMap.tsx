import { ShieldAlert } from "lucide-react";
import { ALL, useAnswer } from "../../api/questions";
import { go, useView } from "../../model/location";
import { type DatasetRef, keyOf, type Place, type Ref, whole } from "../../model/names";
import type { Paint } from "../../model/paint";
import { subjectOf } from "../../model/view";
import { count } from "../../model/wording";
import { Badge } from "../../ui/Badge";
import { Footnote } from "../../ui/Footnote";
import { RefLink } from "../../ui/Links";
import { Answer } from "../../ui/Notices";
import { List } from "../../ui/Section";
import { Select } from "../../ui/Select";
import { Worded } from "../../ui/Worded";
import { Focus } from "../Focus";
import { usePaintOf } from "../painting";
import { Coverage, type Covered } from "./Coverage";

const KINDS: Record<string, string> = {
  unreadable_code: "unreadable code",
  manual_load: "manual load",
  table_level: "table level only",
  inferred: "inferred",
  unknown_origin: "unknown origin",
  no_owner: "no owner",
};

interface Spot extends DatasetRef {
  rank: number;
  kind: string;
  columns: string[];
  place: Place | null;
  owners: string[];
  message: string;
  risk: string;
  fix: string;
  dependents: number;
  reports: Ref[];
  report_count: number;
  sensitive: boolean;
}

interface GapMap {
  coverage: Covered;
  spots: Spot[];
}

function paintSpots({ spots }: GapMap): Paint {
  const refs = spots.flatMap((spot) => [
    whole(spot),
    ...spot.columns.map((column) => ({ ...whole(spot), column })),
  ]);
  return { marks: refs.map((ref) => ({ ref, tone: "blind" })), strokes: [], around: true };
}

export function GapMapPanel() {
  const view = useView();
  const map = useAnswer<GapMap>("gaps", { ...subjectOf(view), kind: view.kind, limit: ALL });
  usePaintOf(map, paintSpots);
  return (
    <>
      <Focus title="Where is the lineage blind?" />
      {map.data && <Coverage now={map.data.coverage} />}
      <Select
        label="Kind"
        value={view.kind ?? ""}
        options={[["", "all"], ...Object.entries(KINDS)]}
        onChange={(kind) => go({ kind: kind || undefined })}
      />
      <Answer to={map}>
        {({ spots }) => (
          <List
            title="Blind spots"
            items={spots}
            none={view.dataset ? "It depends on none." : "None is known."}
          >
            {(spot) => <BlindSpot spot={spot} />}
          </List>
        )}
      </Answer>
    </>
  );
}

function BlindSpot({ spot }: { spot: Spot }) {
  return (
    <>
      <div className="item-head">
        <span>
          <span className="muted">{spot.rank}.</span> <RefLink to={whole(spot)} />
        </span>
        {spot.sensitive && (
          <Badge hue="violet" icon={ShieldAlert}>
            sensitive
          </Badge>
        )}
        <Badge hue="amber">{KINDS[spot.kind] ?? spot.kind}</Badge>
      </div>
      <p>
        <Worded text={spot.message} />
      </p>
      <dl className="pairs">
        <dt>Risk</dt>
        <dd>
          <Worded text={spot.risk} />
        </dd>
        <dt>To close it</dt>
        <dd>
          <Worded text={spot.fix} />
        </dd>
      </dl>
      {spot.report_count > 0 && (
        <details>
          <summary>Feeds {count(spot.report_count, "report")}</summary>
          <ul className="way">
            {spot.reports.map((ref) => (
              <li key={keyOf(ref)}>
                <RefLink to={ref} />
              </li>
            ))}
          </ul>
          {spot.report_count > spot.reports.length && (
            <small>and {spot.report_count - spot.reports.length} more</small>
          )}
        </details>
      )}
      <Footnote
        place={spot.place}
        facts={[`${count(spot.dependents, "dataset")} downstream`, ...spot.owners]}
      />
    </>
  );
}
