import { words } from "./wording";

export interface DatasetRef {
  dataset: string;
  namespace: string | null;
}

/** With no column, the dataset as a whole. */
export interface Ref extends DatasetRef {
  column?: string | null;
  path?: string[];
}

export interface Place {
  file: string | null;
  line: number | null;
}

/** A dataset's id, as the API spells it. */
export const idOf = (ref: DatasetRef) => `${ref.namespace ?? ""}::${ref.dataset}`;

export const keyOf = (ref: Ref) => `${idOf(ref)}\n${ref.column ?? ""}`;

/** Whether `ref` is the column in focus, or lies in the dataset in focus, or stands for the whole of its dataset. */
export const meets = (ref: Ref, focus: Ref) =>
  idOf(ref) === idOf(focus) && (!ref.column || !focus.column || ref.column === focus.column);

export const whole = ({ dataset, namespace }: DatasetRef): Ref => ({ dataset, namespace, column: null });

/** The last part of a name, and all before it. A dot in a path belongs to the file's name. */
export function splitName(name: string): { parent: string; leaf: string } {
  const bare = name.replace(/\/+$/, "");
  const cut = bare.includes("/") ? bare.lastIndexOf("/") : bare.lastIndexOf(".");
  const leaf = bare.slice(cut + 1);
  return leaf ? { parent: bare.slice(0, Math.max(cut, 0)), leaf } : { parent: "", leaf: name };
}

const join = (name: string, ref: Ref) => [name, ref.column, ...(ref.path ?? [])].filter(Boolean).join(".");

export const fullName = (ref: Ref) => join(ref.dataset, ref);

export const shortName = (ref: Ref) => join(splitName(ref.dataset).leaf, ref);

export const AI_NAMESPACE = "ai";

/** The system that reported a dataset, or else the kind of system that its namespace names. For AI, its kind. */
export const systemOf = (node: DatasetRef & { system: string | null; kind: string }) =>
  node.namespace === AI_NAMESPACE
    ? words(node.kind)
    : (node.system ?? node.namespace?.split(":")[0] ?? node.kind);

export const placeText = (place: Place) =>
  place.file ? [place.file, place.line].filter(Boolean).join(":") : place.line ? `line ${place.line}` : "";
