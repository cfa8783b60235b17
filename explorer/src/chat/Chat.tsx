import "./chat.css";
import { FileUp, MessagesSquare, SquarePen } from "lucide-react";
import { useState } from "react";
import { currentView, go, show } from "../model/location";
import { IconButton } from "../ui/IconButton";
import { Failure } from "../ui/Notices";
import { Composer } from "./Composer";
import { Conversations } from "./Conversations";
import { useDrop } from "./drop";
import { Reply, Suggestions } from "./Reply";
import { type Talk, useOffer, useTalk } from "./talk";

export function Chat({ hidden, onNeeded }: { hidden: boolean; onNeeded: () => void }) {
  const talk = useTalk();
  const [listing, setListing] = useState(false);
  const dragging = useDrop((files) => {
    onNeeded();
    setListing(false);
    talk.upload(files);
  });
  const open = (chat?: string) => {
    setListing(false);
    if (chat === currentView().chat) return;
    // The focus may exist only in the workspace that is being left.
    if (talk.conversation?.uploads.some(({ state }) => state === "workspace")) show({ chat });
    else go({ chat });
  };
  return (
    <>
      <aside className="chat" aria-label="Chat" hidden={hidden}>
        <header>
          <h2 className="clip">
            {listing ? "Conversations" : talk.conversation?.title || "New conversation"}
          </h2>
          <IconButton
            icon={MessagesSquare}
            label="Saved conversations"
            aria-pressed={listing}
            onClick={() => setListing(!listing)}
          />
          <IconButton icon={SquarePen} label="New conversation" onClick={() => open()} />
        </header>
        <div className="chat-body">
          {listing ? <Conversations onPick={open} /> : <Transcript talk={talk} />}
        </div>
        <Failure error={talk.error} />
        {!listing && <Composer talk={talk} />}
      </aside>
      {dragging && (
        <div className="dropzone">
          <FileUp />
          <b>Drop SQL, schemas, dbt artifacts, contracts or logs</b>
          They stay in this conversation until you choose to keep them.
        </div>
      )}
    </>
  );
}

/** Brings the newest question to the top, so that a long answer is read from its start. */
const reveal = (element: HTMLElement | null) =>
  element?.parentElement?.parentElement?.scrollTo({ top: element.offsetTop - 12 });

/** Cuts each name in an example to its last two parts. */
const briefly = (example: string) => example.replace(/`[^`/]+\.([^`./]+\.[^`./]+)`/g, "`$1`");

function Transcript({ talk }: { talk: Talk }) {
  const examples = useOffer()?.examples ?? [];
  const { messages } = talk;
  if (!messages.length) {
    return (
      <div className="welcome">
        <h3>Ask where a number comes from, or what a change would break.</h3>
        <Suggestions choices={examples.map((send) => ({ label: briefly(send), send }))} talk={talk} />
        <p className="drop-hint">
          <FileUp /> Drop SQL, schemas, dbt artifacts, contracts or logs here to see their lineage.
        </p>
      </div>
    );
  }
  const turns: (typeof messages)[] = [];
  for (const message of messages) {
    if (message.role === "assistant" && turns.at(-1)?.at(-1)?.role === "user") turns.at(-1)?.push(message);
    else turns.push([message]);
  }
  return (
    <div role="log" className="transcript" key={talk.conversation?.id}>
      {turns.map((turn, index) => (
        <div key={index} className="turn" ref={index === turns.length - 1 ? reveal : undefined}>
          {turn.map(({ role, parts }) => (
            <div key={role} className="message" data-role={role}>
              <Reply parts={parts} talk={talk} />
            </div>
          ))}
        </div>
      ))}
    </div>
  );
}
