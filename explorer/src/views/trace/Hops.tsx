import { ChevronDown, ChevronRight, EyeOff } from "lucide-react";
import { useState } from "react";
import { useAnswer } from "../../api/questions";
import { groupBy } from "../../model/grouping";
import type { Details, Hop } from "../../model/lineage";
import { idOf, keyOf } from "../../model/names";
import { Badge, InferredBadge } from "../../ui/Badge";
import { Snippet } from "../../ui/Code";
import { shortPlace } from "../../ui/Footnote";
import { RefLink } from "../../ui/Links";
import { Answer } from "../../ui/Notices";
import { List } from "../../ui/Section";
import { Definitions, Facts } from "./Facts";

const USES: Record<string, string> = {
  IDENTITY: "copied",
  TRANSFORMATION: "transformed",
  AGGREGATION: "aggregated",
  CONDITIONAL: "condition",
  WINDOW: "window",
  JOIN: "join",
  FILTER: "filter",
  GROUP_BY: "grouping",
  SORT: "sort",
};

/** The hops, gathered by the column that they make and the job that makes it. */
export function Hops({ title, hops, none }: { title: string; hops: Hop[]; none?: string }) {
  const groups = [...groupBy(hops, (hop) => `${keyOf(hop.target)}\n${hop.job}`).values()];
  return (
    <div className="hops">
      <List title={title} items={groups} none={none}>
        {(group) => group[0] && <Making key={keyOf(group[0].target)} first={group[0]} hops={group} />}
      </List>
    </div>
  );
}

function Making({ first, hops }: { first: Hop; hops: Hop[] }) {
  const [open, setOpen] = useState(false);
  const steps = new Map(hops.flatMap((hop) => hop.logic).map((step) => [step.code, step]));
  const lit = [...hops.map((hop) => hop.place.line), ...[...steps.values()].map((step) => step.line)];
  return (
    <>
      <div className="item-head">
        <RefLink to={first.target} />
        {!first.target.column && <Badge>rows</Badge>}
      </div>
      {[...steps.keys()].map((code) => (
        <Snippet key={code} code={code} />
      ))}
      {hops.map((hop, index) => (
        <Source key={index} hop={hop} />
      ))}
      <button type="button" className="place" aria-expanded={open} onClick={() => setOpen(!open)}>
        {open ? <ChevronDown /> : <ChevronRight />}
        {shortPlace(first.place) || first.job || "details"}
      </button>
      {open && <Behind hop={first} lit={lit} />}
    </>
  );
}

function Source({ hop }: { hop: Hop }) {
  return (
    <div className="source">
      <svg width="16" height="8" aria-hidden="true">
        <g className="sample" data-kind={hop.kind}>
          <path d="M1 4h14" />
        </g>
      </svg>
      <RefLink to={hop.source} />
      {hop.masking && <Badge icon={EyeOff}>masked</Badge>}
      {hop.origin === "inferred" ? (
        <InferredBadge />
      ) : (
        hop.origin && hop.origin !== "parsed" && <Badge>{hop.origin}</Badge>
      )}
      <small>{hop.kind === "table" ? "table level" : USES[hop.subtype ?? ""]}</small>
    </div>
  );
}

/** The code of a hop with its lines lit, and the state of the dataset that it writes. */
function Behind({ hop, lit }: { hop: Hop; lit: (number | null)[] }) {
  const details = useAnswer<Details>("describe", { name: idOf(hop.target), column: hop.target.column });
  return (
    <Answer to={details}>
      {(node) => (
        <>
          <Definitions definitions={node.definitions.filter(({ job }) => job === hop.job)} lit={lit} />
          <Facts node={node} />
        </>
      )}
    </Answer>
  );
}
