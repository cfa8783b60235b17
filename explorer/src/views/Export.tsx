import { scopeOf, useAnswer } from "../api/questions";
import { usePaint } from "../graph/scene";
import { useView } from "../model/location";
import { NO_PAINT } from "../model/paint";
import { timeText } from "../model/wording";
import { DownloadButton } from "../ui/DownloadButton";
import { Answer } from "../ui/Notices";
import { Heading } from "./Focus";

interface Format {
  name: string;
  title: string;
  filename: string;
}

export function ExportPanel() {
  const view = useView();
  const exports = useAnswer<{ formats: Format[] }>("exports", {});
  usePaint(NO_PAINT);
  return (
    <>
      <Heading title="Download">
        The whole graph{view.at && `, as it was at ${timeText(view.at)}`}
        {view.chat && ", with any uploads of this conversation"}.
      </Heading>
      <Answer to={exports}>
        {({ formats }) =>
          formats.map(({ name, title, filename }) => (
            <DownloadButton
              key={name}
              path={`exports/${name}`}
              params={scopeOf(view)}
              filename={filename}
              title={title}
            />
          ))
        }
      </Answer>
    </>
  );
}
