import type { Ref } from "../model/names";
import type { Settings } from "../model/view";

export interface Item {
  label: string;
  detail: string;
  code: string;
  place: string;
  node: Ref | null;
}

export type Part =
  | { type: "text"; text: string }
  | { type: "progress"; text: string }
  | { type: "problem"; text: string }
  | {
      type: "items";
      title: string;
      tone: "plain" | "fails" | "changes" | "unknown";
      more: number;
      items: Item[];
    }
  | { type: "nodes"; nodes: Ref[] }
  | { type: "view"; view: Settings }
  | { type: "choices"; choices: { label: string; send: string }[] }
  | { type: "download"; name: string; format: string; view: Settings }
  | { type: "upload"; id: string };

export interface Message {
  role: "user" | "assistant";
  parts: Part[];
}

export interface Upload {
  id: string;
  name: string;
  state: "workspace" | "kept";
  files: { name: string; kind: string | null; problem: string | null }[];
  datasets: number;
  edges: number;
  gaps: number;
  warnings: string[];
}

export interface Summary {
  id: string;
  title: string;
  updated_at: string;
}

export interface Conversation extends Summary {
  messages: Message[];
  uploads: Upload[];
}

export const conversationPath = (id: string) => `conversations/${encodeURIComponent(id)}`;

/** Adds a streamed part: text runs on, and a progress note lasts only until the next part. */
export function withPart(parts: Part[], part: Part): Part[] {
  const last = parts.at(-1);
  if (last?.type === "progress") return [...parts.slice(0, -1), part];
  if (last?.type === "text" && part.type === "text")
    return [...parts.slice(0, -1), { type: "text", text: last.text + part.text }];
  return [...parts, part];
}

/** The values of a stream of JSON lines, however it is cut into chunks. */
export async function* jsonLines<T>(response: Response): AsyncGenerator<T> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.trim()) yield JSON.parse(line);
  }
  if (rest.trim()) yield JSON.parse(rest);
}
