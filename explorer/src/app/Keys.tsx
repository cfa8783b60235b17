import { Dialog } from "../ui/Dialog";
import { TABS } from "../views";

const KEYS = [
  ["/", "Search"],
  [`1 … ${TABS.length}`, "Switch view"],
  ["c", "Go to the chat"],
  ["g", "Go to the graph"],
  ["← ↑ ↓ →", "Move between nodes and columns"],
  ["Enter", "Put it in focus"],
  ["o", "Open or close a node's columns"],
  ["[ ]", "Expand upstream, downstream"],
  ["+ - f", "Zoom in, zoom out, fit"],
  ["t", "Light or dark"],
] as const;

export function Keys({ onClose }: { onClose: () => void }) {
  return (
    <Dialog label="Keyboard" onClose={onClose}>
      <div className="keys">
        <h2>Keyboard</h2>
        {KEYS.map(([keys, meaning]) => (
          <p key={keys}>
            <span>{meaning}</span>
            {keys.split(" ").map((key) => (key === "…" ? key : <kbd key={key}>{key}</kbd>))}
          </p>
        ))}
      </div>
    </Dialog>
  );
}
