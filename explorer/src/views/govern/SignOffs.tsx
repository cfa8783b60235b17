import { CircleDashed, CircleX, Signature } from "lucide-react";
import { useState } from "react";
import { ALL, useAnswer, useMayWrite, usePost } from "../../api/questions";
import { useView } from "../../model/location";
import { type DatasetRef, idOf } from "../../model/names";
import { subjectOf } from "../../model/view";
import { count, timeText } from "../../model/wording";
import { Badge } from "../../ui/Badge";
import { Footnote } from "../../ui/Footnote";
import { RefLink } from "../../ui/Links";
import { Answer, Caution, Failure } from "../../ui/Notices";
import { List } from "../../ui/Section";

interface Standing extends DatasetRef {
  state: keyof typeof STATES;
  required: boolean;
  hash: string;
  blind_spots: number;
  changed: string[];
  /** Newest first. */
  history: { by: string; at: string; hash: string; note: string | null; withdrawn: boolean }[];
}

const STATES = {
  valid: ["signed off", Signature, "green"],
  lapsed: ["lapsed", CircleX, "red"],
  none: ["not signed", CircleDashed, "grey"],
} as const;

/** Those that are signed or should be. The one in focus has its whole history, and can be signed. */
export function SignOffs() {
  const view = useView();
  const answer = useAnswer<{ signoffs: Standing[] }>("signoffs", { ...subjectOf(view), limit: ALL });
  return (
    <Answer to={answer}>
      {({ signoffs }) => (
        <List
          title="Sign-offs"
          items={signoffs}
          none="None is recorded or required. Put a report in focus to sign it."
        >
          {(standing) => {
            const [word, icon, hue] = STATES[standing.state];
            return (
              <>
                <div className="item-head">
                  <RefLink to={standing} here />
                  {standing.required && <Badge>required</Badge>}
                  <Badge hue={hue} icon={icon}>
                    {word}
                  </Badge>
                </div>
                {standing.changed.length > 0 && <p>Changed since: {standing.changed.join(", ")}</p>}
                {standing.history.slice(0, view.dataset ? undefined : 1).map((entry, index) => (
                  <div key={index} className="change">
                    <span>
                      {entry.withdrawn ? "Withdrawn" : "Signed"} by {entry.by}
                      {entry.note && `: ${entry.note}`}
                    </span>
                    <Footnote facts={[timeText(entry.at), entry.hash.slice(0, 12)]} />
                  </div>
                ))}
                {view.dataset && !view.at && <Signing key={standing.history.length} standing={standing} />}
              </>
            );
          }}
        </List>
      )}
    </Answer>
  );
}

function Signing({ standing }: { standing: Standing }) {
  const [by, setBy] = useState("");
  const [note, setNote] = useState("");
  const signed = standing.state === "valid";
  const send = usePost(signed ? "signoffs/withdraw" : "signoffs");
  if (!useMayWrite()) return <p>Signing needs a read-write token.</p>;
  return (
    <form
      className="change"
      onSubmit={(event) => {
        event.preventDefault();
        send.mutate({
          name: idOf(standing),
          hash: signed ? undefined : standing.hash,
          by: by.trim(),
          note: note || undefined,
        });
      }}
    >
      {!signed && standing.blind_spots > 0 && (
        <Caution>
          Its lineage has {count(standing.blind_spots, "blind spot")}. A change behind one does not make a
          sign-off lapse.
        </Caution>
      )}
      <fieldset className="actions" disabled={send.isPending}>
        <input
          aria-label="Your name"
          placeholder="Your name"
          required
          value={by}
          onChange={(event) => setBy(event.target.value)}
        />
        <input
          aria-label="Note"
          placeholder="Note"
          value={note}
          onChange={(event) => setNote(event.target.value)}
        />
        <button type="submit" className={signed ? "button danger" : "button primary"}>
          {signed ? "Withdraw" : "Sign off"}
        </button>
      </fieldset>
      {!signed && (
        <small>It holds for lineage {standing.hash.slice(0, 12)}, until anything upstream changes.</small>
      )}
      <Failure error={send.error} />
    </form>
  );
}
