import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { MessagesSquare, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { refresh } from "../api/cache";
import { type Call, json, request } from "../api/client";
import type { Paged } from "../model/lineage";
import { show, useView } from "../model/location";
import { ago } from "../model/wording";
import { Entry } from "../ui/Entry";
import { IconButton } from "../ui/IconButton";
import { Answer, Empty, Failure } from "../ui/Notices";
import { conversationPath, type Summary } from "./messages";

const PAGE = 50;

export function Conversations({ onPick }: { onPick: (id: string) => void }) {
  const [limit, setLimit] = useState(PAGE);
  const list = useQuery({
    queryKey: ["conversations", limit],
    queryFn: () => json<Paged & { conversations: Summary[] }>("conversations", { params: { limit } }),
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  return (
    <Answer to={list}>
      {({ conversations, page }) => (
        <>
          {!conversations.length && <Empty icon={MessagesSquare} title="No conversations yet" />}
          <ul className="conversations" aria-label="Saved conversations">
            {conversations.map((summary) => (
              <Saved key={summary.id} summary={summary} onPick={onPick} />
            ))}
          </ul>
          {page.next_offset !== null && (
            <button type="button" className="link" onClick={() => setLimit(limit + PAGE)}>
              Show older ones
            </button>
          )}
        </>
      )}
    </Answer>
  );
}

function Saved({ summary, onPick }: { summary: Summary; onPick: (id: string) => void }) {
  const current = useView().chat === summary.id;
  const [mode, setMode] = useState<"rename" | "delete" | null>(null);
  const change = useMutation({
    mutationFn: (call: Call) => {
      if (call.method === "DELETE" && current) show({});
      return request(conversationPath(summary.id), call);
    },
    onSuccess: () => refresh().then(() => setMode(null)),
  });
  const flip = (next: typeof mode) => () => setMode(mode === next ? null : next);
  return (
    <li aria-current={current || undefined}>
      <div className="item-head">
        <button type="button" className="saved" onClick={() => onPick(summary.id)}>
          <b className="clip">{summary.title || "Untitled"}</b>
          <small>{ago(summary.updated_at)}</small>
        </button>
        <IconButton icon={Pencil} label="Rename" onClick={flip("rename")} />
        <IconButton icon={Trash2} label="Delete" onClick={flip("delete")} />
      </div>
      {mode === "rename" && (
        <Entry
          label="Title"
          value={summary.title}
          placeholder=""
          takesFocus
          onCommit={(title) => title && change.mutate({ method: "PATCH", body: { title } })}
        />
      )}
      {mode === "delete" && (
        <div className="actions">
          <small>Uploads that were not kept go with it.</small>
          <button type="button" className="button danger" onClick={() => change.mutate({ method: "DELETE" })}>
            Delete for good
          </button>
        </div>
      )}
      <Failure error={change.error} />
    </li>
  );
}
