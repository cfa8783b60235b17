import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useFocus } from "../api/questions";
import { go, useView } from "../model/location";
import { shortName, whole } from "../model/names";
import { focusOn } from "../model/view";
import { Badge, Health } from "../ui/Badge";
import { IconButton } from "../ui/IconButton";
import { KindIcon } from "../ui/KindIcon";
import { ViewLink } from "../ui/Links";
import { System } from "../ui/System";

/** Names the dataset or column that the panel is about. With none in focus, it shows the title. */
export function Focus({ title }: { title?: string }) {
  const view = useView();
  const node = useFocus().data;
  if (!view.dataset) return title && <Heading title={title} />;
  const subject = node?.subject ?? { dataset: view.dataset, namespace: null, column: view.column };
  const type = node?.columns.find((column) => column.name === subject.column)?.type;
  return (
    <header className="focus">
      <h2>
        <KindIcon kind={subject.column ? "column" : (node?.kind ?? "table")} />
        <span>
          {subject.column ? [subject.column, ...(subject.path ?? [])].join(".") : shortName(subject)}
        </span>
        <IconButton icon={X} label="Clear the focus" onClick={() => go(focusOn(null))} />
      </h2>
      <p title={subject.namespace ?? undefined}>
        {node && subject.column ? (
          <ViewLink change={focusOn(whole(subject))}>{subject.dataset}</ViewLink>
        ) : (
          subject.dataset
        )}
      </p>
      <div className="badges">
        {node && <System of={node} />}
        {type && <Badge>{type}</Badge>}
        {node && <Health node={{ ...node, gaps: node.gaps.length }} />}
      </div>
    </header>
  );
}

export function Heading({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <header className="focus">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </header>
  );
}
