import { Unplug } from "lucide-react";
import type { Gap, Note } from "../model/lineage";
import { words } from "../model/wording";
import { Badge } from "../ui/Badge";
import { Footnote } from "../ui/Footnote";
import { RefLink } from "../ui/Links";
import { Caution } from "../ui/Notices";
import { List } from "../ui/Section";
import { Worded } from "../ui/Worded";

/** Why an answer is incomplete. */
export function Unknowns({ notes }: { notes: Note[] }) {
  return (
    <List title="Not known" items={notes}>
      {({ message, dataset }) => (
        <>
          <Caution>
            <Worded text={message} />
          </Caution>
          <Footnote facts={[dataset && !message.includes(dataset) ? dataset : null]} />
        </>
      )}
    </List>
  );
}

export function Gaps({ gaps }: { gaps: Gap[] }) {
  return (
    <List title="Not traced" items={gaps}>
      {(gap) => (
        <>
          <div className="item-head">
            {gap.dataset && <RefLink to={gap} />}
            <Badge hue="amber" icon={Unplug}>
              {words(gap.kind)}
            </Badge>
          </div>
          <p>
            <Worded text={gap.message} />
          </p>
          <Footnote place={gap.place} />
        </>
      )}
    </List>
  );
}
