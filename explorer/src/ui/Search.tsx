import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Search as SearchIcon } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { json } from "../api/client";
import { scopeOf } from "../api/questions";
import type { Paged } from "../model/lineage";
import { useView } from "../model/location";
import { keyOf, type Ref, splitName } from "../model/names";
import { Dialog } from "./Dialog";
import { KindIcon } from "./KindIcon";
import { Failure } from "./Notices";
import { System } from "./System";

interface Found extends Ref {
  kind: string;
  system: string | null;
}

interface Props {
  initial?: string;
  /** Finds only this kind, such as "column". */
  kind?: string;
  onPick: (ref: Ref) => void;
  onClose: () => void;
}

export function Search({ initial = "", kind, onPick, onClose }: Props) {
  const [text, setText] = useState(initial);
  const [active, setActive] = useState(0);
  const params = { ...scopeOf(useView()), query: text.trim(), kind, limit: 40 };
  const query = useQuery({
    queryKey: ["search", params],
    queryFn: ({ signal }) => json<Paged & { results: Found[] }>("search", { params, signal }),
    placeholderData: keepPreviousData,
  });
  const results = query.data?.results ?? [];
  const total = query.data?.page.totals.results ?? 0;
  const onKeyDown = async (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step || event.key === "Enter") event.preventDefault();
    if (step && results.length) setActive((active + step + results.length) % results.length);
    if (event.key !== "Enter") return;
    // A quick typist presses Enter while the list still answers the letters before.
    const fresh = query.isPlaceholderData || query.isPending ? await query.refetch() : query;
    const found = fresh.data?.results[active];
    if (found) onPick(found);
  };
  return (
    <Dialog label="Search" onClose={onClose}>
      <div className="search-box">
        <SearchIcon />
        <input
          role="combobox"
          aria-label="Search"
          aria-expanded="true"
          aria-controls="results"
          aria-activedescendant={`result-${active}`}
          placeholder={kind ? `Find a ${kind}` : "Find a dataset, column, metric or dashboard"}
          spellCheck={false}
          value={text}
          onChange={(event) => {
            setText(event.target.value);
            setActive(0);
          }}
          onKeyDown={onKeyDown}
        />
        <kbd>Esc</kbd>
      </div>
      <div className="results" id="results" role="listbox" aria-label="Results">
        {results.map((found, index) => (
          <Result key={keyOf(found)} found={found} index={index} active={index === active} onPick={onPick} />
        ))}
      </div>
      <Failure error={query.error} />
      <footer role="status">
        {query.data &&
          (total ? `${results.length} of ${total.toLocaleString("en")}` : "Nothing has such a name.")}
        <span>
          <kbd>↑</kbd> <kbd>↓</kbd> to choose, <kbd>Enter</kbd> to open
        </span>
      </footer>
    </Dialog>
  );
}

function Result(props: { found: Found; index: number; active: boolean; onPick: (ref: Ref) => void }) {
  const { found, index, active, onPick } = props;
  const { parent, leaf } = splitName(found.dataset);
  return (
    <button
      type="button"
      role="option"
      id={`result-${index}`}
      tabIndex={-1}
      title={found.namespace ?? undefined}
      aria-selected={active}
      ref={(element) => void (active && element?.scrollIntoView({ block: "nearest" }))}
      onClick={() => onPick(found)}
    >
      <KindIcon kind={found.column ? "column" : found.kind} />
      <b>{found.column ?? leaf}</b>
      <span className="clip muted">{found.column ? found.dataset : parent}</span>
      <System of={found} />
    </button>
  );
}
