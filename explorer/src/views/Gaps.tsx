import { Unplug } from "lucide-react";
import type { Gap } from "../model/lineage";
import { words } from "../model/wording";
import { Badge } from "../ui/Badge";
import { Footnote } from "../ui/Footnote";
import { RefLink } from "../ui/Links";
import { List } from "../ui/Section";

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
          <p>{gap.message}</p>
          <Footnote place={gap.place} />
        </>
      )}
    </List>
  );
}
