import { useMutation } from "@tanstack/react-query";
import { Check, FileUp } from "lucide-react";
import { refresh } from "../api/cache";
import { request } from "../api/client";
import { useMayWrite } from "../api/questions";
import { show } from "../model/location";
import { count } from "../model/wording";
import { Badge } from "../ui/Badge";
import { Caution, Failure } from "../ui/Notices";
import { type Conversation, conversationPath } from "./messages";

export function UploadCard({ conversation, id }: { conversation: Conversation; id: string }) {
  const upload = conversation.uploads.find((each) => each.id === id);
  const path = `${conversationPath(conversation.id)}/uploads/${id}`;
  const mayWrite = useMayWrite();
  const keep = useMutation({
    mutationFn: () => request(`${path}/keep`, { method: "POST" }),
    onSuccess: refresh,
  });
  const discard = useMutation({
    mutationFn: () => {
      // The view may be about one of its datasets, so it is left first.
      show({ chat: conversation.id });
      return request(path, { method: "DELETE" });
    },
    onSuccess: refresh,
  });
  if (!upload) return <p className="muted">This upload was discarded.</p>;
  const kept = upload.state === "kept";
  const unread = upload.files.flatMap(({ name, problem }) => (problem ? [`${name}: ${problem}`] : []));
  const notes = [...unread, ...upload.warnings];
  return (
    <div className="upload">
      <div className="item-head">
        <FileUp />
        <b>{upload.name}</b>
        {kept ? (
          <Badge hue="green" icon={Check}>
            shared
          </Badge>
        ) : (
          <Badge hue="blue">only here</Badge>
        )}
      </div>
      <small>
        {[count(upload.datasets, "dataset"), count(upload.edges, "edge"), count(upload.gaps, "gap")].join(
          " · ",
        )}
      </small>
      {notes.length > 0 && (
        <Caution>
          {notes.map((note, index) => (
            <p key={index}>{note}</p>
          ))}
        </Caution>
      )}
      <fieldset className="actions" disabled={keep.isPending || discard.isPending}>
        {!kept && (
          <button type="button" className="button primary" disabled={!mayWrite} onClick={() => keep.mutate()}>
            Keep in the shared graph
          </button>
        )}
        <button
          type="button"
          className="button"
          disabled={kept && !mayWrite}
          onClick={() => discard.mutate()}
        >
          {kept ? "Remove from the shared graph" : "Discard"}
        </button>
      </fieldset>
      {!mayWrite && <small>Changing the shared graph needs a read-write token.</small>}
      <Failure error={keep.error ?? discard.error} />
    </div>
  );
}
