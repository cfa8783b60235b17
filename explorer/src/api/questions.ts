import { useMutation, useQuery } from "@tanstack/react-query";
import type { Details, Gap, Hop, Paged } from "../model/lineage";
import { useView } from "../model/location";
import type { Ref } from "../model/names";
import { subjectOf, type View } from "../model/view";
import { refresh } from "./cache";
import { json, type Params } from "./client";

/** The largest page that the API gives. */
export const ALL = 5000;

/** Which graph the view looks at: its moment and its workspace. */
export const scopeOf = (view: View) => ({ at: view.at, workspace: view.chat });

/** Asks a read route about the graph that the view looks at. With null, it waits. */
export function useAnswer<T>(path: string, asked: Params | null) {
  const params = { ...scopeOf(useView()), ...asked };
  return useQuery({
    queryKey: [path, asked && params],
    queryFn: ({ signal }) => json<T>(path, { params, signal }),
    enabled: asked !== null,
  });
}

/** All that is known of the dataset or column in focus. */
export function useFocus() {
  const view = useView();
  return useAnswer<Details>("describe", view.dataset ? subjectOf(view) : null);
}

export const usePaths = (asked: Params | null) =>
  useAnswer<Paged & { subject: Ref; hops: Hop[]; gaps: Gap[] }>("paths", asked && { ...asked, limit: ALL });

/** The times at which the shared graph changed, newest first. */
export const useVersions = () =>
  useAnswer<{ versions: { at: string }[] }>("versions", { at: undefined, workspace: undefined, limit: ALL });

export const useInfo = () =>
  useQuery({
    queryKey: ["info"],
    queryFn: () => json<{ access: "read" | "write"; revision: string; datasets: number }>("info"),
    refetchInterval: 10_000,
  });

/** Changes the store, and then asks everything again. */
export const usePost = (path: string) =>
  useMutation({ mutationFn: (body: object) => json(path, { body }), onSuccess: refresh });

export const useMayWrite = () => useInfo().data?.access === "write";
