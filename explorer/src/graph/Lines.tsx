import { ViewportPortal } from "@xyflow/react";
import { memo } from "react";
import type { Curve } from "./wires";

/** All edges in one SVG. React Flow's own would each need a component and two measured handles. */
export const Lines = memo(function Lines({ curves, hovered }: { curves: Curve[]; hovered: string | null }) {
  const painted = curves.some((curve) => curve.tone);
  return (
    <ViewportPortal>
      <svg className="lines" data-painted={painted || undefined} aria-hidden="true">
        {curves.map((curve, index) => (
          <Line key={index} curve={curve} near={curve.from[0] === hovered || curve.to[0] === hovered} />
        ))}
      </svg>
    </ViewportPortal>
  );
});

const Line = memo(function Line({ curve, near }: { curve: Curve; near: boolean }) {
  const sign = curve.tone === "added" ? "+" : curve.tone === "removed" ? "−" : curve.inferred ? "?" : null;
  const [x, y] = curve.label;
  return (
    <g className="wire" data-kind={curve.kind} data-tone={curve.tone} data-near={near || undefined}>
      <path d={curve.path} />
      <path className="tip" d={`M${curve.tip.join(" ")}l-6 -3.5v7z`} />
      {sign && (
        <g className="sign" data-inferred={curve.inferred || undefined}>
          <circle cx={x} cy={y} r={8} />
          <text x={x} y={y}>
            {sign}
          </text>
        </g>
      )}
    </g>
  );
});
