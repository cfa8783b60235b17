import { ALL, useAnswer } from "../../api/questions";
import { meets, type Ref } from "../../model/names";
import { Badge } from "../../ui/Badge";
import { Footnote } from "../../ui/Footnote";
import { KindIcon } from "../../ui/KindIcon";
import { Failure } from "../../ui/Notices";
import { List } from "../../ui/Section";

interface Mention {
  finding: "named" | "ambiguous" | "gone" | "unknown";
  name: string;
  dataset: string | null;
  namespace: string | null;
  column: string | null;
  line: number | null;
  page: number | null;
}

interface Document {
  file: string;
  title: string | null;
  out_of_date: boolean;
  mentions: Mention[];
}

/** The documents that name the dataset, or the column. Linking reads every name, so all are fetched once. */
export function Documents({ subject }: { subject: Ref }) {
  const { data, error } = useAnswer<{ documents: Document[] }>("documents", {
    limit: ALL,
  });
  const naming = (data?.documents ?? []).flatMap((document) => {
    const mention = document.mentions.find(
      ({ dataset, namespace, column }) =>
        dataset && meets({ dataset, namespace, column }, subject) && (column || !subject.column),
    );
    return mention ? [{ document, mention }] : [];
  });
  return (
    <>
      <Failure error={error} />
      <List title="Documents" items={naming}>
        {({ document: { file, title, out_of_date, mentions }, mention }) => (
          <>
            <div className="item-head">
              <KindIcon kind="file" />
              <b>{title ?? file}</b>
              {out_of_date && <Badge hue="amber">out of date</Badge>}
            </div>
            {mention.finding === "ambiguous" && <p>The name that it uses fits other datasets too.</p>}
            {out_of_date && (
              <p>
                It names what is gone:{" "}
                {mentions.flatMap(({ finding, name }) => (finding === "gone" ? name : [])).join(", ")}
              </p>
            )}
            <Footnote
              place={{ file, line: mention.line }}
              facts={[mention.page ? `page ${mention.page}` : null]}
            />
          </>
        )}
      </List>
    </>
  );
}
