import type { Ref } from "../model/names";
import { signal } from "../model/signal";

export type Params = Record<string, string | number | boolean | null | undefined>;

export interface Call {
  method?: string;
  params?: Params;
  body?: unknown;
  accept?: string;
  signal?: AbortSignal;
}

export class ApiError extends Error {
  constructor(
    message: string,
    readonly candidates: Ref[] = [],
    readonly status?: number,
  ) {
    super(message);
  }
}

const TOKEN = "lineage-token";

/** The routes that only this page uses, and that are therefore no part of the public API. */
const INTERNAL = ["graph", "paths", "versions", "chat"];

/** Set once the server has refused a request for want of a token. */
export const locked = signal<"missing" | "wrong" | null>(null);

export function unlock(token: string) {
  sessionStorage.setItem(TOKEN, token);
  locked.set(null);
}

export async function request(path: string, call: Call = {}): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN);
  const headers = new Headers({ Accept: call.accept ?? "application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const body = call.body instanceof FormData ? call.body : JSON.stringify(call.body);
  if (typeof body === "string") headers.set("Content-Type", "application/json");
  const method = call.method ?? (body ? "POST" : "GET");
  const response = await fetch(address(path, call.params), {
    method,
    headers,
    body,
    signal: call.signal,
  }).catch((error) => {
    throw call.signal?.aborted ? error : new ApiError("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) locked.set(token ? "wrong" : "missing");
  const { detail, candidates } = await response.json().catch(() => ({}));
  throw new ApiError(
    typeof detail === "string" ? detail : `The server answered ${response.status}.`,
    candidates,
    response.status,
  );
}

export const json = async <T>(path: string, call?: Call): Promise<T> => (await request(path, call)).json();

/** Goes through fetch, since a plain link could not carry the token. */
export async function download(path: string, call: Call, filename: string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await request(path, { ...call, accept: "*/*" })).blob());
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function address(path: string, params: Params = {}): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== null);
  const query = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
  return `api/${INTERNAL.includes(path) ? "internal" : "v1"}/${path}${given.length ? `?${query}` : ""}`;
}
