import type { Node, NodeProps } from "@xyflow/react";
import { Unplug } from "lucide-react";
import { type KeyboardEvent, memo } from "react";
import { splitName } from "../model/names";
import { count } from "../model/wording";
import { Health, ToneBadge, ToneIcon } from "../ui/Badge";
import { KindIcon } from "../ui/KindIcon";
import { System } from "../ui/System";
import type { Card, Row } from "./cards";
import { expand, flip, pick, press } from "./moves";

/** Tab stops at the `entry` card only, and the arrow keys go on from there. */
export type FlowNode = Node<{ card: Card; entry: boolean }, "card">;

export const CardNode = memo(function CardNode({ data: { card, entry } }: NodeProps<FlowNode>) {
  const { node } = card;
  const { parent, leaf } = splitName(node.dataset);
  return (
    <div
      className="card"
      data-dataset={node.dataset}
      data-tone={card.tone}
      data-state={node.state ?? undefined}
      data-focused={card.focused || undefined}
      data-dimmed={card.dimmed || undefined}
    >
      <button
        type="button"
        className="card-head"
        data-stop
        tabIndex={entry ? 0 : -1}
        title={node.dataset}
        onClick={() => pick(card, null)}
        onKeyDown={keys(card)}
      >
        <span className="card-title">
          <KindIcon kind={node.kind} />
          <b>{leaf.split(/(?<=[_.])/).map((word, index) => [word, <wbr key={index} />])}</b>
        </span>
        <span className="card-sub">
          <System of={node} />
          <span className="clip">{parent !== node.system && splitName(parent).leaf}</span>
        </span>
      </button>
      {node.columns.length > 0 && <Opener card={card} />}
      <div className="card-badges">
        {card.tone && card.tone !== "path" && <ToneBadge tone={card.tone} />}
        <Health node={node} />
      </div>
      {card.rows.length > 0 && (
        <div className="card-rows">
          {card.rows.map((row) => (
            <ColumnRow key={row.name} card={card} row={row} />
          ))}
        </div>
      )}
      {card.more.up > 0 && <More card={card} direction="up" />}
      {card.more.down > 0 && <More card={card} direction="down" />}
    </div>
  );
});

const keys = (card: Card) => (event: KeyboardEvent<HTMLElement>) => {
  if (!event.metaKey && !event.altKey && press(event.key, card, event.currentTarget)) event.preventDefault();
};

function Opener({ card }: { card: Card }) {
  const label = `${card.open ? "Hide" : "Show"} the columns of ${splitName(card.node.dataset).leaf}`;
  return (
    <button
      type="button"
      className="card-opener"
      tabIndex={-1}
      aria-expanded={card.open}
      aria-label={label}
      title={label}
      onClick={() => flip(card)}
    >
      {card.node.columns.length}
    </button>
  );
}

function ColumnRow({ card, row }: { card: Card; row: Row }) {
  return (
    <button
      type="button"
      className="card-row"
      data-stop
      data-column={row.name}
      data-tone={row.tone}
      aria-current={row.focused || undefined}
      tabIndex={-1}
      title={[row.name, row.type, row.gap && "(not fully traced)"].filter(Boolean).join("  ")}
      onClick={() => pick(card, row.name)}
      onKeyDown={keys(card)}
    >
      {row.tone ? <ToneIcon tone={row.tone} /> : <i />}
      <span className="clip">{row.name}</span>
      {row.gap && <Unplug className="row-gap" aria-label="gap" />}
      {card.open && <small className="clip">{row.type?.toLowerCase().split("(")[0]}</small>}
    </button>
  );
}

function More({ card, direction }: { card: Card; direction: "up" | "down" }) {
  const label = `Show ${count(card.more[direction], direction === "up" ? "more input" : "more consumer")}`;
  return (
    <button
      type="button"
      className={`card-more ${direction}`}
      tabIndex={-1}
      aria-label={label}
      title={label}
      onClick={() => expand(card, direction)}
    >
      +{card.more[direction]}
    </button>
  );
}
