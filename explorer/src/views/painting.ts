import type { UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";
import { usePaint } from "../graph/scene";
import { NO_PAINT, type Paint } from "../model/paint";

/** Paints an answer once it is there. One that failed, or was not asked, leaves the plain neighbourhood. */
export function usePaintOf<T>({ data, isLoading }: UseQueryResult<T>, paint: (answer: T) => Paint) {
  usePaint(useMemo(() => (data ? paint(data) : isLoading ? null : NO_PAINT), [data, isLoading, paint]));
}
