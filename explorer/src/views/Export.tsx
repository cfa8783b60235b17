import { useState } from "react";
import { scopeOf, useAnswer } from "../api/questions";
import { usePaint } from "../graph/scene";
import { useView } from "../model/location";
import { NO_PAINT } from "../model/paint";
import { subjectOf } from "../model/view";
import { timeText } from "../model/wording";
import { Choice } from "../ui/Choice";
import { DownloadButton } from "../ui/DownloadButton";
import { Answer } from "../ui/Notices";
import { Heading } from "./Focus";

interface Format {
  name: string;
  title: string;
  filename: string;
}

const PARTS = { trace: "This trace", all: "Whole graph" };
const SIDES: Record<string, string> = { up: "upstream", down: "downstream", both: "upstream and downstream" };

export function ExportPanel() {
  const view = useView();
  const exports = useAnswer<{ formats: Format[] }>("exports", {});
  const [wanted, setWanted] = useState("trace");
  const isTrace = Boolean(view.dataset) && wanted === "trace";
  const direction = view.direction ?? "both";
  const trace = { ...subjectOf(view), direction, rows: view.rows === "1" };
  const subject = [view.dataset, view.column].filter(Boolean).join(".");
  usePaint(NO_PAINT);
  return (
    <>
      <Heading title="Download">
        {isTrace ? `All that lies ${SIDES[direction] ?? SIDES.both} of ${subject}` : "The whole graph"}
        {view.at && `, as it was at ${timeText(view.at)}`}
        {view.chat && ", with any uploads of this conversation"}.
      </Heading>
      {view.dataset && (
        <Choice label="What to download" value={wanted} options={PARTS} onChange={setWanted} />
      )}
      <Answer to={exports}>
        {({ formats }) =>
          formats.map(({ name, title, filename }) => (
            <DownloadButton
              key={name}
              path={`exports/${name}`}
              params={{ ...scopeOf(view), ...(isTrace && trace) }}
              filename={filename}
              title={title}
            />
          ))
        }
      </Answer>
    </>
  );
}
