import { ArrowRight } from "lucide-react";
import { useState } from "react";
import { fullName, type Ref, shortName } from "../model/names";
import { ToneIcon } from "../ui/Badge";
import { Snippet } from "../ui/Code";
import { DownloadButton } from "../ui/DownloadButton";
import { traceOf, ViewLink } from "../ui/Links";
import { Caution } from "../ui/Notices";
import { conversationPath, type Part } from "./messages";
import { showAnswer, type Talk } from "./talk";
import { UploadCard } from "./UploadCard";

export function Reply({ parts, talk }: { parts: Part[]; talk: Talk }) {
  const cited = parts.flatMap((part) => (part.type === "nodes" ? part.nodes : []));
  const viewsLast = parts.toSorted((a, b) => Number(a.type === "view") - Number(b.type === "view"));
  return viewsLast.map((part, index) => <Piece key={index} part={part} cited={cited} talk={talk} />);
}

function Piece({ part, cited, talk }: { part: Part; cited: Ref[]; talk: Talk }) {
  const { conversation } = talk;
  switch (part.type) {
    case "text":
      return <Prose text={part.text} cited={cited} />;
    case "progress":
      return <p className="progress">{part.text}</p>;
    case "problem":
      return (
        <Caution>
          <Prose text={part.text} cited={cited} />
        </Caution>
      );
    case "items":
      return <Items part={part} cited={cited} />;
    case "view":
      return (
        <button type="button" className="link" onClick={() => showAnswer(part.view)}>
          Show in the graph <ArrowRight />
        </button>
      );
    case "choices":
      return <Suggestions choices={part.choices} talk={talk} />;
    case "download": {
      const params = { ...part.view, format: part.format };
      return (
        conversation && (
          <DownloadButton
            path={`${conversationPath(conversation.id)}/download`}
            params={params}
            filename={part.name}
          />
        )
      );
    }
    case "upload":
      return conversation && <UploadCard conversation={conversation} id={part.id} />;
    default:
      return null;
  }
}

/** Its short name, unless the answer also cites another of that name. */
const labelOf = (ref: Ref, cited: Ref[]) =>
  cited.some((other) => shortName(other) === shortName(ref) && fullName(other) !== fullName(ref))
    ? fullName(ref)
    : shortName(ref);

/** Plain text, in which a name between backticks links to the node that it names. */
function Prose({ text, cited }: { text: string; cited: Ref[] }) {
  const pieces = text.split(/`([^`\n]+)`/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const [node, ...others] = cited.filter((ref) => fullName(ref) === piece || shortName(ref) === piece);
    return node && !others.length ? (
      <ViewLink key={index} change={traceOf(node)} title={fullName(node)}>
        <code>{labelOf(node, cited)}</code>
      </ViewLink>
    ) : (
      <code key={index}>{piece}</code>
    );
  });
  return <p className="prose">{pieces}</p>;
}

const AT_FIRST = 5;

function Items({ part, cited }: { part: Extract<Part, { type: "items" }>; cited: Ref[] }) {
  const [all, setAll] = useState(false);
  const folded = all ? 0 : Math.max(0, part.items.length - AT_FIRST);
  return (
    <div className="findings" data-tone={part.tone}>
      <h4>
        {part.tone !== "plain" && <ToneIcon tone={part.tone} />}
        {part.title}
      </h4>
      <ul>
        {part.items
          .slice(0, part.items.length - folded)
          .map(({ label, detail, code, place, node }, index) => (
            <li key={index}>
              {node ? (
                <ViewLink className="ref" change={traceOf(node)} title={fullName(node)}>
                  {label === fullName(node) ? labelOf(node, cited) : label}
                </ViewLink>
              ) : (
                <b>{label}</b>
              )}
              {detail && <p>{detail}</p>}
              {code && <Snippet code={code} />}
              {place && <small className="place">{place}</small>}
            </li>
          ))}
      </ul>
      {folded > 0 && (
        <button type="button" className="link" onClick={() => setAll(true)}>
          Show {folded + part.more} more
        </button>
      )}
      {!folded && part.more > 0 && <small>and {part.more} more</small>}
    </div>
  );
}

export function Suggestions({ choices, talk }: { choices: { label: string; send: string }[]; talk: Talk }) {
  return (
    <div className="suggestions">
      {choices.map(({ label, send }, index) => (
        <button key={index} type="button" disabled={talk.busy} onClick={() => talk.ask(send)}>
          {label.split("`").map((piece, index) => (index % 2 ? <b key={index}>{piece}</b> : piece))}
        </button>
      ))}
    </div>
  );
}
