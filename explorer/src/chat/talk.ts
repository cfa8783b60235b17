import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { cache, refresh } from "../api/cache";
import { ApiError, json, request } from "../api/client";
import { currentView, go, show, useView } from "../model/location";
import type { Settings } from "../model/view";
import { count } from "../model/wording";
import {
  type Conversation,
  conversationPath,
  jsonLines,
  type Message,
  type Part,
  withPart,
} from "./messages";

interface Offer {
  examples: string[];
  limits: { message_characters: number; upload_bytes: number; files: number };
}

/** A question or an upload on its way, with as much of the answer as has come. */
interface Turn {
  chat?: string;
  text: string;
  parts: Part[];
}

export const useOffer = () => useQuery({ queryKey: ["chat"], queryFn: () => json<Offer>("chat") }).data;

export function showAnswer(view: Settings) {
  const { chat, hide } = currentView();
  show({ hide, ...view, chat });
}

export function useTalk() {
  const { chat } = useView();
  const limits = useOffer()?.limits;
  const [turn, setTurn] = useState<Turn | null>(null);
  const [error, setError] = useState<Error | null>(null);
  const running = useRef(false);
  const saved = useQuery({
    queryKey: ["conversation", chat],
    queryFn: () => json<Conversation>(conversationPath(chat ?? "")),
    // The saved copy would repeat the turn that is still on screen.
    enabled: chat !== undefined && turn?.chat !== chat,
  });

  /** Resolves to whether the turn went through. */
  async function take(
    text: string,
    progress: string,
    work: (id: string, add: (part: Part) => void) => Promise<void>,
  ) {
    if (running.current) {
      setError(new ApiError("Wait for this answer, then try again."));
      return false;
    }
    running.current = true;
    setError(null);
    setTurn({ chat, text, parts: [{ type: "progress", text: progress }] });
    try {
      const id = chat ?? (await json<Conversation>("conversations", { body: {} })).id;
      setTurn((turn) => turn && { ...turn, chat: id });
      go({ chat: id }, true);
      await work(id, (part) => {
        if (part.type === "view" && currentView().chat === id) showAnswer(part.view);
        setTurn((turn) => turn && { ...turn, parts: withPart(turn.parts, part) });
      });
      const conversation = await json<Conversation>(conversationPath(id));
      cache.setQueryData(["conversation", id], conversation);
      return true;
    } catch (failure) {
      setError(failure as Error);
      return false;
    } finally {
      running.current = false;
      setTurn(null);
      // An upload or a scan has changed the graph.
      refresh();
    }
  }

  const mine = turn?.chat === chat ? turn : null;
  const pending: Message[] = mine
    ? [
        { role: "user", parts: [{ type: "text", text: mine.text }] },
        { role: "assistant", parts: mine.parts },
      ]
    : [];
  return {
    conversation: saved.data,
    messages: [...(saved.data?.messages ?? []), ...pending],
    busy: turn !== null,
    error: error ?? saved.error,
    ask: (text: string) => take(text, "Looking", (id, add) => ask(id, text, add)),
    upload(files: File[]) {
      const refusal = limits && refusalOf(files, limits);
      const label = files.length === 1 ? files[0]?.name : count(files.length, "file");
      if (refusal) setError(new ApiError(refusal));
      else take(`Upload ${label}`, "Reading", (id, add) => upload(id, files, add));
    },
  };
}

export type Talk = ReturnType<typeof useTalk>;

async function ask(id: string, text: string, add: (part: Part) => void) {
  const { open, expand, chat, q, ...view } = currentView();
  const response = await request(`${conversationPath(id)}/messages`, {
    body: { text, view },
    accept: "application/x-ndjson",
  });
  for await (const part of jsonLines<Part | { type: "done" }>(response)) {
    if (part.type === "done") return;
    add(part);
  }
  throw new ApiError("The answer broke off before its end.");
}

async function upload(id: string, files: File[], add: (part: Part) => void) {
  const body = new FormData();
  for (const file of files) body.append("files", file, file.name);
  const { message } = await json<{ message: Message }>(`${conversationPath(id)}/uploads`, { body });
  // What was asked of the workspace before the upload no longer holds.
  await refresh();
  message.parts.filter((part) => part.type === "view").forEach(add);
}

function refusalOf(files: File[], limits: Offer["limits"]): string | undefined {
  if (!files.length) return "There is no file in that.";
  if (files.length > limits.files) return `An upload holds at most ${count(limits.files, "file")}.`;
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > limits.upload_bytes) return `An upload is at most ${Math.floor(limits.upload_bytes / 1e6)} MB.`;
}
