import { GitCompareArrows, Search as SearchIcon } from "lucide-react";
import { useMemo, useState } from "react";
import { ALL, useAnswer, usePaths } from "../api/questions";
import { usePaint } from "../graph/scene";
import { groupBy } from "../model/grouping";
import type { Gap, Hop } from "../model/lineage";
import { go, useView } from "../model/location";
import { idOf, keyOf, type Place, type Ref, shortName } from "../model/names";
import { NO_PAINT, type Paint, paintHops, type Tone } from "../model/paint";
import { focusOn, subjectOf } from "../model/view";
import { Badge, ToneBadge, ToneIcon } from "../ui/Badge";
import { Snippet } from "../ui/Code";
import { Footnote } from "../ui/Footnote";
import { RefLink } from "../ui/Links";
import { Answer, Caution, Empty } from "../ui/Notices";
import { Search } from "../ui/Search";
import { List } from "../ui/Section";
import { Heading } from "./Focus";
import { Gaps } from "./Gaps";

interface Compared {
  a: Ref;
  b: Ref;
  verdict: "different" | "same" | "unknown";
  differences: (Ref & { side: "a" | "b"; kind: string; detail: string; place: Place })[];
  forks: Ref[];
  shared_origins: Ref[];
  gaps: Gap[];
}

type Side = { subject: Ref; hops: Hop[] };

function paintSides(one: Side, two: Side): Paint {
  const [a, b] = [paintHops(one.subject, one.hops, "a"), paintHops(two.subject, two.hops, "b")];
  const [inA, inB] = [a, b].map((side) => new Set(side.marks.map((mark) => keyOf(mark.ref))));
  const toneOf = (ref: Ref, tone: Tone) => (inA?.has(keyOf(ref)) && inB?.has(keyOf(ref)) ? "both" : tone);
  const marks = [...a.marks, ...b.marks].map(({ ref, tone }) => ({ ref, tone: toneOf(ref, tone) }));
  const tones = groupBy(marks, (mark) => idOf(mark.ref));
  // A dataset that both sides pass through is shared, even by way of different columns.
  const mixed = [...tones.values()].flatMap(([first, ...rest]) =>
    first && rest.some(({ tone }) => tone !== first.tone)
      ? [{ ref: { ...first.ref, column: null }, tone: "both" as const }]
      : [],
  );
  return {
    marks: [...mixed, ...marks],
    strokes: [...a.strokes, ...b.strokes].map((stroke) => ({
      ...stroke,
      tone: toneOf(stroke.target, stroke.tone),
    })),
  };
}

export function ComparePanel() {
  const view = useView();
  const { name, column } = subjectOf(view);
  const ready = name && view.with;
  const compared = useAnswer<Compared>(
    "compare",
    ready ? { a: name, a_column: column, b: view.with, limit: ALL } : null,
  );
  const a = usePaths(ready ? { name, column, direction: "up" } : null);
  const b = usePaths(ready ? { name: view.with, direction: "up" } : null);
  const loading = a.isLoading || b.isLoading;
  usePaint(
    useMemo(
      () => (a.data && b.data ? paintSides(a.data, b.data) : loading ? null : NO_PAINT),
      [a.data, b.data, loading],
    ),
  );
  return (
    <>
      <Heading title="Why don't these two match?" />
      <Picker
        side="a"
        text={a.data ? shortName(a.data.subject) : (column ?? view.dataset)}
        onPick={(ref) => go(focusOn(ref))}
      />
      <Picker
        side="b"
        text={b.data ? shortName(b.data.subject) : view.with}
        onPick={(ref) => go({ with: `${idOf(ref)}.${ref.column}` })}
      />
      {ready ? (
        <Answer to={compared}>{(answer) => <Differences compared={answer} />}</Answer>
      ) : (
        <Empty icon={GitCompareArrows} title="Choose two columns">
          You will see what their lineages share, and where they part.
        </Empty>
      )}
    </>
  );
}

function Picker({ side, text, onPick }: { side: "a" | "b"; text?: string; onPick: (ref: Ref) => void }) {
  const [open, setOpen] = useState(false);
  const pick = (ref: Ref) => {
    setOpen(false);
    onPick(ref);
  };
  return (
    <>
      <button type="button" className="picker" data-tone={side} onClick={() => setOpen(true)}>
        <ToneIcon tone={side} />
        <b>{side.toUpperCase()}</b>
        <span className="clip">{text ?? "Choose a column"}</span>
        <SearchIcon />
      </button>
      {open && <Search kind="column" onPick={pick} onClose={() => setOpen(false)} />}
    </>
  );
}

function Differences({ compared }: { compared: Compared }) {
  return (
    <>
      {compared.verdict === "same" && <p>They are computed in the same way, from the same sources.</p>}
      {compared.verdict === "unknown" && (
        <Caution>No difference was found, but part of the logic is not known.</Caution>
      )}
      <List title="Differences" items={compared.differences}>
        {(item) => (
          <>
            <div className="item-head">
              <RefLink to={item} />
              <Badge>{item.kind}</Badge>
              <ToneBadge tone={item.side} />
            </div>
            {item.detail && <Snippet code={item.detail} />}
            <Footnote place={item.place} />
          </>
        )}
      </List>
      <Gaps gaps={compared.gaps} />
      <List title="They part after" items={compared.forks}>
        {(ref) => <RefLink to={ref} />}
      </List>
      <List title="Shared origins" items={compared.shared_origins}>
        {(ref) => <RefLink to={ref} />}
      </List>
    </>
  );
}
