/** Fetches the part of the graph that the view and its paint call for. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useLayoutEffect, useState } from "react";
import { json, type Params } from "../api/client";
import { scopeOf, useFocus } from "../api/questions";
import type { Dependency, Graph } from "../model/lineage";
import { useView } from "../model/location";
import type { Ref } from "../model/names";
import { type Paint, paintedIds } from "../model/paint";
import { signal } from "../model/signal";
import { subjectOf, type View } from "../model/view";

/** How many datasets a view starts with, and how many it can be expanded to. */
const START = 300;
const MOST = 1000;

const wanted = signal<Paint | null>(null);

/** Shows a side view's paint, which must be memoized. While it is null, the graph stays as it was. */
export function usePaint(paint: Paint | null) {
  useLayoutEffect(() => {
    wanted.set(paint);
    return () => wanted.set(null);
  }, [paint]);
}

export interface Scene {
  graph: Graph;
  paint: Paint;
  subject: Ref | null;
  /** Changes when the scene is about something else, and not when it is only opened or expanded. */
  topic: string;
}

export function useScene() {
  const view = useView();
  const paint = wanted.useValue();
  const plan = paint && planOf(view, paint);
  const query = useQuery({
    queryKey: ["scene", plan],
    queryFn: ({ signal }) => plan && load(plan, signal),
    enabled: plan !== null,
    placeholderData: keepPreviousData,
  });
  const [scene, setScene] = useState<Scene | null>(null);
  const focus = useFocus();
  const subject = focus.data?.subject ?? null;
  // The old scene stays until all of the new one is there, so that the graph moves once.
  const graph = query.isPlaceholderData || focus.isLoading ? null : query.data;
  if (plan && graph && (scene?.graph !== graph || scene.paint !== paint || scene.subject !== subject)) {
    setScene({ graph, paint, subject, topic: JSON.stringify([plan.around, plan.ids, plan.scope.at]) });
  }
  return { scene, error: query.error, busy: !query.error && (!graph || query.isFetching) };
}

function planOf(view: View, paint: Paint) {
  const subject = subjectOf(view);
  const around = paint.around === "focus" ? subject.name || !paint.marks.length : paint.around;
  return {
    scope: scopeOf(view),
    around: around ? { name: subject.name, direction: view.direction, depth: view.depth } : null,
    ids: paintedIds(paint),
    expand: view.expand ?? [],
    links: Boolean(view.open?.length),
    since: paint.since,
  };
}

async function load(plan: ReturnType<typeof planOf>, signal: AbortSignal): Promise<Graph> {
  const near = (params: Params) =>
    json<Graph>("graph", { params: { ...plan.scope, ...params, max_nodes: START }, signal });
  const parts = await Promise.all([
    ...(plan.around ? [near(plan.around)] : []),
    ...plan.expand.map((entry) => {
      const [direction, ...id] = entry.split(":");
      return near({ name: id.join(":"), direction, depth: 1 });
    }),
  ]);
  const [only] = parts;
  if (only && parts.length === 1 && !plan.ids.length && !plan.links && !plan.since) return only;
  const all = new Set([
    ...plan.ids.slice(0, START),
    ...parts.flatMap((part) => part.nodes.map(({ id }) => id)),
  ]);
  const truncated =
    all.size > MOST || plan.ids.some((id) => !all.has(id)) || parts.some((part) => part.truncated);
  const exactly = (at: string | undefined, links: boolean) =>
    json<Graph>("graph", {
      params: { ...plan.scope, at },
      body: { ids: [...all].slice(0, MOST), links },
      signal,
    });
  const [now, then] = await Promise.all([
    exactly(plan.scope.at, plan.links),
    plan.since ? exactly(plan.since, false) : null,
  ]);
  return { ...(then ? withPast(now, then) : now), truncated };
}

function withPast(now: Graph, then: Graph): Graph {
  const key = (edge: Dependency) => `${edge.source}\n${edge.target}`;
  const [had, has] = [new Set(then.edges.map(key)), new Set(now.edges.map(key))];
  const ids = new Set(now.nodes.map((node) => node.id));
  const gone = then.nodes.filter((node) => !ids.has(node.id));
  return {
    ...now,
    nodes: [...now.nodes, ...gone.map((node) => ({ ...node, upstream: 0, downstream: 0 }))],
    edges: [
      ...now.edges.map((edge): Dependency => (had.has(key(edge)) ? edge : { ...edge, change: "added" })),
      ...then.edges
        .filter((edge) => !has.has(key(edge)))
        .map((edge): Dependency => ({ ...edge, change: "removed" })),
    ],
  };
}
