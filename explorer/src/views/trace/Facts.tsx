import {
  CircleCheck,
  CircleMinus,
  CircleX,
  ExternalLink,
  type LucideIcon,
  TriangleAlert,
  Unplug,
} from "lucide-react";
import { useState } from "react";
import { groupBy } from "../../model/grouping";
import type { Definition, Details } from "../../model/lineage";
import { placeText } from "../../model/names";
import { ago, duration, timeText } from "../../model/wording";
import { Badge, type Hue } from "../../ui/Badge";
import { Listing } from "../../ui/Code";
import { traceOf, ViewLink } from "../../ui/Links";
import { List, Section } from "../../ui/Section";

const testsOf = ({ checks, subject }: Details) =>
  checks.filter(
    (test) => !subject.column || !test.column || test.column.toLowerCase() === subject.column.toLowerCase(),
  );

/** The owner, freshness and tests, in a few lines. */
export function Facts({ node }: { node: Details }) {
  const column = node.columns.find(({ name }) => name === node.subject.column);
  const { description, tags = [] } = column ?? node;
  const { last_built: built, max_age_seconds: sla, reasons } = node.freshness;
  const outcomes = groupBy(testsOf(node), (test) => OUTCOMES[test.outcome]?.[0] ?? test.outcome);
  return (
    <div className="facts">
      {description && <p>{description}</p>}
      <dl>
        <dt>Owner</dt>
        <dd>{node.owners.join(", ") || <span className="muted">none recorded</span>}</dd>
        <dt>Freshness</dt>
        <dd title={built ? timeText(built) : undefined}>
          {built ? `built ${ago(built)}` : <span className="muted">no run recorded</span>}
          {sla !== null && `, SLA ${duration(sla)}`}
          {reasons.map((reason) => (
            <p key={reason} className="warn">
              {reason}
            </p>
          ))}
        </dd>
        <dt>Tests</dt>
        <dd>
          {[...outcomes].map(([word, tests]) => `${tests.length} ${word}`).join(", ") || (
            <span className="muted">none recorded</span>
          )}
        </dd>
        {tags.length > 0 && <dt>Tags</dt>}
        {tags.length > 0 && <dd>{tags.join(", ")}</dd>}
      </dl>
      {node.url && /^https?:\/\//i.test(node.url) && (
        <a href={node.url} target="_blank" rel="noreferrer">
          Open in {node.system ?? "its system"} <ExternalLink />
        </a>
      )}
    </div>
  );
}

const OUTCOMES: Record<string, [string, LucideIcon, Hue]> = {
  success: ["passed", CircleCheck, "green"],
  warning: ["warned", TriangleAlert, "amber"],
  failure: ["failed", CircleX, "red"],
  skipped: ["skipped", CircleMinus, "grey"],
};

export function Tests({ node }: { node: Details }) {
  return (
    <List title="Tests" items={testsOf(node)}>
      {(test) => {
        const [word, icon, hue] = OUTCOMES[test.outcome] ?? [test.outcome];
        return (
          <>
            <div className="item-head" title={timeText(test.at)}>
              <span>{test.name}</span>
              <Badge hue={hue} icon={icon}>
                {word}
              </Badge>
            </div>
            {test.message && <p>{test.message}</p>}
          </>
        );
      }}
    </List>
  );
}

const FIRST_COLUMNS = 30;

export function Columns({ node }: { node: Details }) {
  const [all, setAll] = useState(false);
  const shown = all ? node.columns : node.columns.slice(0, FIRST_COLUMNS);
  return (
    <Section title="Columns" total={node.columns.length}>
      {shown.map((column) => (
        <ViewLink
          key={column.name}
          className="entry"
          title={column.description ?? undefined}
          change={traceOf({ ...node.subject, column: column.name })}
        >
          <span className="clip">{column.name}</span>
          {column.gap && (
            <Badge hue="amber" icon={Unplug}>
              gap
            </Badge>
          )}
          <small className="clip">{column.type?.toLowerCase()}</small>
        </ViewLink>
      ))}
      {shown.length < node.columns.length && (
        <button type="button" className="link" onClick={() => setAll(true)}>
          Show all
        </button>
      )}
      {!node.complete && <p className="muted">Its full schema is not known, so it may have other columns.</p>}
    </Section>
  );
}

export function Definitions({ definitions, lit }: { definitions: Definition[]; lit: (number | null)[] }) {
  return definitions.map((definition, index) => (
    <div key={index} className="definition">
      <div className="item-head">
        <small className="place">{placeText({ ...definition.place, line: null }) || definition.job}</small>
        <Badge>{[definition.origin, definition.dialect].filter(Boolean).join(" · ")}</Badge>
      </div>
      {definition.code ? (
        <Listing code={definition.code} first={definition.code_line} lit={lit} />
      ) : (
        <p className="muted">Its code is not recorded.</p>
      )}
    </div>
  ));
}
