import { FileSearch } from "lucide-react";
import { scopeOf, useFocus, usePaths } from "../../api/questions";
import type { Hop } from "../../model/lineage";
import { useView } from "../../model/location";
import { type Ref, shortName } from "../../model/names";
import { paintHops } from "../../model/paint";
import { subjectOf } from "../../model/view";
import { timeText } from "../../model/wording";
import { DownloadButton } from "../../ui/DownloadButton";
import { ViewLink } from "../../ui/Links";
import { Answer, Empty } from "../../ui/Notices";
import { Focus } from "../Focus";
import { Gaps } from "../Gaps";
import { usePaintOf } from "../painting";
import { isAi } from "./kinds";

const paintChain = ({ subject, hops }: { subject: Ref; hops: Hop[] }) => paintHops(subject, hops, "path");

export function EvidencePanel() {
  const view = useView();
  const focus = useFocus();
  const chain = usePaths(view.dataset ? { ...subjectOf(view), direction: "up" } : null);
  usePaintOf(chain, paintChain);
  if (!view.dataset) {
    return (
      <Empty icon={FileSearch} title="Show an auditor where it came from">
        Click a reported number or an AI system, or press <kbd>/</kbd> to find one.
      </Empty>
    );
  }
  return (
    <>
      <Focus />
      <Answer to={focus}>
        {({ subject, kind }) => (
          <>
            <p className="muted">
              One HTML file with its data and checksums:{" "}
              {isAi(kind)
                ? "the provenance of its training and retrieval data"
                : "each hop, run, code version, check and sign-off behind it"}
              {view.at && `, as at ${timeText(view.at)}`}. <code>lineage audit --verify</code> checks it.
            </p>
            <DownloadButton
              path="audit"
              params={{ ...scopeOf(view), ...subjectOf(view) }}
              title={isAi(kind) ? "AI provenance pack" : "Chain of custody"}
              filename={`evidence-${shortName(subject)}.html`}
            />
            <p className="muted">
              For a subject access request, look the person up under{" "}
              <ViewLink change={{ view: "entity", direction: "down" }}>Records</ViewLink>.
            </p>
            <Gaps gaps={chain.data?.gaps ?? []} />
          </>
        )}
      </Answer>
    </>
  );
}
