import { useReactFlow, useViewportStore } from "@xyflow/react";
import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";
import type { Box, Layout } from "./layout";

const MARGIN = { x: 28, y: 64 };
/** Below this zoom names cannot be read, so a graph with a focus starts there instead of fitting. */
export const LEGIBLE = 0.56;
const NEAR = 0.72;

export const glide = () => ({ duration: matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 220 });

interface Frame {
  width: number;
  height: number;
}

function viewportFor(boxes: Box[], frame: Frame, focus?: Box) {
  const [left, right] = [Math.min(...boxes.map((b) => b.x)), Math.max(...boxes.map((b) => b.x + b.width))];
  const [top, bottom] = [Math.min(...boxes.map((b) => b.y)), Math.max(...boxes.map((b) => b.y + b.height))];
  const across = (frame.width - 2 * MARGIN.x) / (right - left);
  const fit = Math.max(0.03, Math.min(1.1, across, (frame.height - 2 * MARGIN.y) / (bottom - top)));
  const zoom = focus && fit < LEGIBLE ? NEAR : fit;
  const offset = (from: number, to: number, size: number, margin: number, wish: number) => {
    if (!focus || (to - from) * zoom <= size - 2 * margin + 1) return size / 2 - ((from + to) / 2) * zoom;
    return Math.min(margin - from * zoom, Math.max(size - margin - to * zoom, size / 2 - wish * zoom));
  };
  return {
    zoom,
    x: offset(left, right, frame.width, MARGIN.x, focus ? focus.x + focus.width / 2 : 0),
    y: offset(top, bottom, frame.height, MARGIN.y, focus ? focus.y + Math.min(focus.height / 2, 150) : 0),
  };
}

/** Frames each new topic. Within one, it holds the card last touched still while the others move. */
export function useCamera(layout: Layout, topic: string, focus: string | undefined) {
  const flow = useReactFlow();
  const width = useViewportStore((state) => state.width);
  const height = useViewportStore((state) => state.height);
  const touched = useRef<string | null>(null);
  const last = useRef<{ layout: Layout; framed: string } | null>(null);
  const frame = (near: string | undefined, smooth: boolean) => {
    const boxes = [...layout.boxes.values()];
    const viewport = viewportFor(boxes, { width, height }, layout.boxes.get(near ?? ""));
    if (boxes.length) flow.setViewport(viewport, smooth ? glide() : undefined);
  };
  const follow = useEffectEvent((next: Layout, framed: string) => {
    const [was, is] = [last.current?.layout, next].map((each) =>
      each?.boxes.get(touched.current ?? focus ?? ""),
    );
    if (last.current?.framed !== framed) frame(focus, last.current !== null);
    else if (was && is && (was.x !== is.x || was.y !== is.y)) {
      const { x, y, zoom } = flow.getViewport();
      flow.setViewport({ x: x + (was.x - is.x) * zoom, y: y + (was.y - is.y) * zoom, zoom });
    }
    last.current = { layout: next, framed };
  });
  const ready = flow.viewportInitialized && width > 0;
  useLayoutEffect(() => {
    if (ready) follow(layout, `${topic} ${focus} ${width}`);
  }, [ready, layout, topic, focus, width]);
  useRevealFocus();
  const tooLarge = useMemo(
    () => viewportFor([...layout.boxes.values()], { width, height }).zoom < LEGIBLE,
    [layout, width, height],
  );
  return { touched, tooLarge, fit: () => frame(undefined, true) };
}

/** Pans to a head or row that the keyboard reaches outside the frame. */
function useRevealFocus() {
  const flow = useReactFlow();
  useEffect(() => {
    const reveal = ({ target }: FocusEvent) => {
      if (!(target instanceof HTMLElement) || !target.matches("[data-stop]:focus-visible")) return;
      const [it, frame] = [target, target.closest(".react-flow") ?? target].map((e) =>
        e.getBoundingClientRect(),
      );
      if (!it || !frame) return;
      const inside = it.left >= frame.left && it.right <= frame.right;
      if (inside && it.top >= frame.top + MARGIN.y && it.bottom <= frame.bottom - MARGIN.y) return;
      const { x, y } = flow.screenToFlowPosition({ x: it.left + it.width / 2, y: it.top });
      flow.setCenter(x, y, { zoom: flow.getZoom(), ...glide() });
    };
    addEventListener("focusin", reveal);
    return () => removeEventListener("focusin", reveal);
  }, [flow]);
}
