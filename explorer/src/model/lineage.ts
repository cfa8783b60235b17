import type { DatasetRef, Place, Ref } from "./names";

export type EdgeKind = "value" | "steering" | "rows" | "table";
export type State = "broken" | "failed_check" | "late" | "stale" | "warning" | "unknown";

export interface Column {
  name: string;
  type: string | null;
  gap: boolean;
  description?: string | null;
  tags?: string[];
}

export interface Dataset extends DatasetRef {
  id: string;
  kind: string;
  system: string | null;
  owners: string[];
  columns: Column[];
  complete: boolean;
  gaps: number;
  inferred: boolean;
  state: State | null;
  /** How many direct neighbours it has in the whole graph. */
  upstream: number;
  downstream: number;
}

export interface Dependency {
  source: string;
  target: string;
  kinds: EdgeKind[];
  inferred: boolean;
  change?: "added" | "removed";
}

export interface Step {
  code: string;
  line: number | null;
}

export interface Hop {
  source: Ref;
  target: Ref;
  kind: EdgeKind;
  subtype: string | null;
  masking: boolean;
  logic: Step[];
  origin: "parsed" | "observed" | "declared" | "inferred" | null;
  job: string | null;
  place: Place;
  direction?: "up" | "down";
}

export interface Gap extends Ref {
  kind: string;
  message: string;
  place: Place;
}

export interface Graph {
  subject?: Ref | null;
  nodes: Dataset[];
  edges: Dependency[];
  links?: Hop[];
  truncated?: boolean;
}

export interface Definition {
  job: string | null;
  origin: string;
  dialect: string | null;
  code: string | null;
  place: Place;
  code_line: number | null;
}

export interface Details extends Omit<Dataset, "gaps"> {
  subject: Ref;
  description: string | null;
  tags: string[];
  url: string | null;
  hops: Hop[];
  definitions: Definition[];
  freshness: {
    state: State | null;
    reasons: string[];
    last_built: string | null;
    max_age_seconds: number | null;
  };
  checks: { name: string; column: string | null; outcome: string; at: string; message: string | null }[];
  gaps: Gap[];
}

/** Why an answer is incomplete. */
export interface Note {
  message: string;
  dataset: string | null;
}

export interface Paged {
  page: { next_offset: number | null; totals: Record<string, number> };
}
