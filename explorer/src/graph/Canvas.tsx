import "@xyflow/react/dist/base.css";
import "./graph.css";
import { Background, MiniMap, ReactFlow, useReactFlow, useViewportStore } from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { useView } from "../model/location";
import { idOf } from "../model/names";
import { IconButton } from "../ui/IconButton";
import { useShortcuts } from "../ui/shortcuts";
import { CardNode, type FlowNode } from "./CardNode";
import { glide, LEGIBLE, useCamera } from "./camera";
import { cardsOf } from "./cards";
import { Lines } from "./Lines";
import { layOut } from "./layout";
import type { Scene } from "./scene";
import { curvesOf, wiresOf } from "./wires";

const NODE_TYPES = { card: CardNode };
const MAP = { width: 180, height: 96 };

export function Canvas({ scene }: { scene: Scene }) {
  const { layout, nodes, curves } = useDrawing(scene);
  const { touched, tooLarge, fit } = useCamera(layout, scene.topic, centreOf(scene));
  const distance = useViewportStore(({ transform: [, , zoom] }) =>
    zoom < 0.34 ? "far" : zoom < LEGIBLE ? "middle" : "near",
  );
  const [hovered, setHovered] = useState<string | null>(null);
  return (
    <ReactFlow
      className={distance}
      nodes={nodes}
      nodeTypes={NODE_TYPES}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      elementsSelectable={false}
      disableKeyboardA11y
      panActivationKeyCode={null}
      zoomOnDoubleClick={false}
      minZoom={0.03}
      maxZoom={2}
      attributionPosition="top-right"
      onNodeMouseEnter={(_, node) => setHovered(node.id)}
      onNodeMouseLeave={() => setHovered(null)}
      onFocus={(event) => {
        touched.current = event.target.closest<HTMLElement>(".react-flow__node")?.dataset.id ?? null;
      }}
    >
      <Background gap={22} size={1.2} />
      <Lines curves={curves} hovered={hovered} />
      {tooLarge && distance === "near" && (
        <MiniMap style={MAP} pannable zoomable ariaLabel="Map of the graph" />
      )}
      <Zoom fit={fit} />
    </ReactFlow>
  );
}

/** Where to start if the graph is too large to read whole. Marks without a focus are all kept in sight. */
function centreOf({ subject, graph, paint }: Scene): string | undefined {
  if (subject) return idOf(subject);
  if (paint.marks.length) return undefined;
  return graph.nodes.toSorted((a, b) => b.upstream + b.downstream - a.upstream - a.downstream)[0]?.id;
}

function useDrawing({ graph, paint, subject }: Scene) {
  const view = useView();
  const [open, hide] = [view.open?.join("\n") ?? "", view.hide ?? ""];
  const { cards, layout, nodes } = useMemo(() => {
    const cards = cardsOf(graph, paint, subject, open.split("\n"));
    const strokes = paint.strokes.map((stroke) => ({
      source: idOf(stroke.source),
      target: idOf(stroke.target),
    }));
    const layout = layOut(cards, [...graph.edges, ...strokes], subject ? idOf(subject) : undefined);
    const entry = cards.find((card) => card.focused) ?? cards[0];
    const nodes = cards.map((card): FlowNode => {
      const { x = 0, y = 0, width, height } = layout.boxes.get(card.id) ?? {};
      const data = { card, entry: card === entry };
      return { id: card.id, type: "card", position: { x, y }, width, height, data };
    });
    return { cards, layout, nodes };
  }, [graph, paint, subject, open]);
  const curves = useMemo(
    () => curvesOf(wiresOf(graph, cards, paint, hide.split(",")), cards, layout),
    [graph, cards, paint, hide, layout],
  );
  return { layout, nodes, curves };
}

function Zoom({ fit }: { fit: () => void }) {
  const flow = useReactFlow();
  const [zoomIn, zoomOut] = [() => flow.zoomIn(glide()), () => flow.zoomOut(glide())];
  useShortcuts({ f: fit, "+": zoomIn, "=": zoomIn, "-": zoomOut });
  return (
    <div className="float zoom">
      <IconButton icon={Minus} label="Zoom out" onClick={zoomOut} />
      <IconButton icon={Plus} label="Zoom in" onClick={zoomIn} />
      <IconButton icon={Maximize} label="Fit the graph" onClick={fit} />
    </div>
  );
}
