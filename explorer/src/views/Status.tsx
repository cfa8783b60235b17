import { CircleCheck } from "lucide-react";
import { ALL, useAnswer } from "../api/questions";
import type { State } from "../model/lineage";
import { useView } from "../model/location";
import { keyOf, type Ref } from "../model/names";
import type { Paint } from "../model/paint";
import { subjectOf } from "../model/view";
import { ago } from "../model/wording";
import { StateBadge } from "../ui/Badge";
import { Footnote } from "../ui/Footnote";
import { RefLink } from "../ui/Links";
import { Answer, Empty } from "../ui/Notices";
import { List } from "../ui/Section";
import { Focus } from "./Focus";
import { usePaintOf } from "./painting";

interface Ailing extends Ref {
  state: State;
  owners: string[];
  last_built: string | null;
}

interface Status {
  problems: (Ailing & { reason: string })[];
  stale: (Ailing & { causes: Ref[] })[];
}

function paintStatus({ problems, stale }: Status): Paint {
  const marks = [...problems, ...stale].map((ref) => ({ ref, tone: "path" as const }));
  return { marks, strokes: [], around: true };
}

export function StatusPanel() {
  const view = useView();
  const status = useAnswer<Status>("status", { ...subjectOf(view), limit: ALL });
  usePaintOf(status, paintStatus);
  return (
    <>
      <Focus title="What is broken or stale?" />
      <Answer to={status}>
        {({ problems, stale }) => (
          <>
            {!problems.length && (
              <Empty icon={CircleCheck} title="No problem is recorded">
                No failed run, failed test or missed SLA is known{view.dataset && " here or upstream"}.
              </Empty>
            )}
            <List title="Problems" items={problems}>
              {(item) => <Item item={item}>{item.reason}</Item>}
            </List>
            <List title="Stale" items={stale}>
              {(item) => (
                <Item item={item}>
                  relies on{" "}
                  {item.causes.map((cause, index) => [
                    index ? ", " : "",
                    <RefLink key={keyOf(cause)} to={cause} />,
                  ])}
                </Item>
              )}
            </List>
          </>
        )}
      </Answer>
    </>
  );
}

function Item({ item, children }: { item: Ailing; children: React.ReactNode }) {
  return (
    <>
      <div className="item-head">
        <RefLink to={item} />
        <StateBadge state={item.state} />
      </div>
      <p>{children}</p>
      <Footnote facts={[item.last_built && `built ${ago(item.last_built)}`, ...item.owners]} />
    </>
  );
}
