import { Check, ListChecks, Sparkles, X } from "lucide-react";
import { useState } from "react";
import { ALL, useAnswer, useMayWrite, usePost } from "../../api/questions";
import { useView } from "../../model/location";
import type { Place } from "../../model/names";
import type { Paint } from "../../model/paint";
import { timeText, words } from "../../model/wording";
import { Badge } from "../../ui/Badge";
import { Footnote } from "../../ui/Footnote";
import { Answer, Empty, Failure, Warnings } from "../../ui/Notices";
import { List } from "../../ui/Section";
import { Heading } from "../Focus";
import { usePaintOf } from "../painting";

interface Item {
  id: string;
  kind: string;
  summary: string;
  evidence: { text: string; place: Place | null }[];
  suggestion: string;
  datasets: { name: string; namespace: string | null }[];
  choices: string[];
  choice: string | null;
  claude: Advice | null;
}

interface Advice {
  answer: "accept" | "reject" | "unsure";
  choice: string | null;
  reason: string;
  model: string;
}

interface Decision {
  id: string;
  decision: "accepted" | "rejected";
  summary: string;
  note?: string;
  by?: string;
  at?: string;
}

interface Queue {
  items: Item[];
  decisions: Decision[];
  warnings: string[];
}

function paintQueue({ items }: Queue): Paint {
  const refs = items
    .flatMap((item) => item.datasets)
    .map(({ name, namespace }) => ({ dataset: name, namespace }));
  return { marks: refs.map((ref) => ({ ref, tone: "path" })), strokes: [], around: "focus" };
}

export function ReviewPanel() {
  const view = useView();
  // Decisions are about today's shared graph, whatever moment or workspace is on screen.
  const queue = useAnswer<Queue>("review", { at: undefined, workspace: undefined, limit: ALL });
  const mayWrite = useMayWrite();
  usePaintOf(queue, paintQueue);
  return (
    <>
      <Heading title="Review queue">
        Nothing is merged on a guess: what cannot be settled waits here.
        {(view.at || view.chat) && " This is the queue of the shared graph, as it is now."}
        {!mayWrite && " Deciding needs a read-write token."}
      </Heading>
      <Answer to={queue}>
        {({ items, decisions, warnings }) => (
          <>
            <Warnings of={warnings} />
            {!items.length && <Empty icon={ListChecks} title="Nothing to review" />}
            <List title="Open" items={items}>
              {(item) => <Question key={item.id} item={item} mayWrite={mayWrite} />}
            </List>
            <List title="Decided" items={decisions}>
              {(decision) => <Decided key={decision.id} decision={decision} mayWrite={mayWrite} />}
            </List>
          </>
        )}
      </Answer>
    </>
  );
}

function Question({ item, mayWrite }: { item: Item; mayWrite: boolean }) {
  const [choice, setChoice] = useState(item.choice ?? item.choices[0]);
  const [note, setNote] = useState("");
  const decide = usePost("review/decisions");
  const common = { ids: [item.id], note: note || undefined };
  return (
    <>
      <div className="item-head">
        <b>{item.summary}</b>
        <Badge hue="violet">{words(item.kind)}</Badge>
      </div>
      {item.evidence.map(({ text, place }, index) => (
        <p key={index}>
          {text} <Footnote place={place} />
        </p>
      ))}
      <p className="suggestion">{item.suggestion}</p>
      {item.claude && <Advised advice={item.claude} />}
      <fieldset className="actions" disabled={!mayWrite || decide.isPending}>
        {item.choices.length > 1 && (
          <select aria-label="Accept as" value={choice} onChange={(event) => setChoice(event.target.value)}>
            {item.choices.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        )}
        <input
          aria-label="Note"
          placeholder="Note"
          value={note}
          onChange={(event) => setNote(event.target.value)}
        />
        <button
          type="button"
          className="button primary"
          onClick={() => decide.mutate({ ...common, decision: "accepted", choice })}
        >
          <Check /> Accept
        </button>
        <button
          type="button"
          className="button"
          onClick={() => decide.mutate({ ...common, decision: "rejected" })}
        >
          <X /> Reject
        </button>
      </fieldset>
      <Failure error={decide.error} />
    </>
  );
}

/** It is only shown: the choice and the decision stay the reader's. */
function Advised({ advice: { answer, choice, reason, model } }: { advice: Advice }) {
  return (
    <div className="advice">
      <b>
        <Sparkles /> Claude {answer === "unsure" ? "is unsure" : `suggests: ${answer}`}
        {choice && ` as ${choice}`}
      </b>
      <p>{reason}</p>
      <Footnote facts={[model]} />
    </div>
  );
}

function Decided({ decision, mayWrite }: { decision: Decision; mayWrite: boolean }) {
  const undo = usePost("review/undo");
  const accepted = decision.decision === "accepted";
  return (
    <>
      <div className="item-head">
        <span>{decision.summary}</span>
        <Badge hue={accepted ? "green" : "grey"} icon={accepted ? Check : X}>
          {decision.decision}
        </Badge>
      </div>
      {decision.note && <p>{decision.note}</p>}
      <div className="item-head">
        <Footnote facts={[decision.by, decision.at && timeText(decision.at)]} />
        <button
          type="button"
          className="link"
          disabled={!mayWrite || undo.isPending}
          onClick={() => undo.mutate({ ids: [decision.id] })}
        >
          Undo
        </button>
      </div>
      <Failure error={undo.error} />
    </>
  );
}
