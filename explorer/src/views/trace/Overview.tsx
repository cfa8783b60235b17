import { useAnswer, useInfo } from "../../api/questions";
import { usePaint } from "../../graph/scene";
import type { Ref } from "../../model/names";
import { NO_PAINT } from "../../model/paint";
import { count } from "../../model/wording";
import { KindIcon } from "../../ui/KindIcon";
import { RefLink } from "../../ui/Links";
import { Failure } from "../../ui/Notices";
import { Section } from "../../ui/Section";
import { System } from "../../ui/System";
import { Heading } from "../Focus";

type Found = Ref & { id: string; kind: string; system: string | null };

/** The panel while nothing is in focus. */
export function Overview() {
  usePaint(NO_PAINT);
  const datasets = useInfo().data?.datasets;
  const best = useAnswer<{ results: Found[] }>("search", { limit: 12 });
  return (
    <>
      <Heading title="Where does it come from?">
        Press <kbd>/</kbd> to search{datasets ? ` ${count(datasets, "dataset")}` : ""}, or open a node and
        click a column to light its whole path.
      </Heading>
      <Failure error={best.error} />
      {Boolean(best.data?.results.length) && (
        <Section title="Best connected">
          {best.data?.results.map((found) => (
            <div key={found.id} className="entry">
              <KindIcon kind={found.kind} />
              <RefLink to={found} />
              <System of={found} />
            </div>
          ))}
        </Section>
      )}
    </>
  );
}
