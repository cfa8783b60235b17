import { idOf, keyOf, type Ref } from "../model/names";
import { count } from "../model/wording";
import { type NamedTone, ToneBadge } from "./Badge";

interface Cell {
  tone: NamedTone;
  total: number;
  /** What is counted. */
  noun: string;
  detail?: string;
}

/** Counts datasets, as the chat does, and names the columns beneath. */
export function cellOf(tone: NamedTone, refs: Ref[]): Cell {
  const columns = new Set(refs.filter((ref) => ref.column).map(keyOf)).size;
  const detail = columns ? count(columns, "column") : undefined;
  return { tone, total: new Set(refs.map(idOf)).size, noun: "dataset", detail };
}

export function Tally({ cells }: { cells: Cell[] }) {
  return (
    <div className="tally">
      {cells.map(({ tone, total, noun, detail }) => (
        <div key={tone} data-tone={tone} data-none={!total || undefined}>
          <ToneBadge tone={tone} />
          <span>
            <b>{total.toLocaleString("en")}</b> {total === 1 ? noun : `${noun}s`}
          </span>
          {detail && <small>{detail}</small>}
        </div>
      ))}
    </div>
  );
}
