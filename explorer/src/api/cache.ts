import { QueryClient } from "@tanstack/react-query";

export const cache = new QueryClient({
  // The server is often on this machine, so being offline is no reason to wait.
  defaultOptions: {
    queries: { retry: false, staleTime: 60_000, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Asks again all that is on screen. */
export const refresh = () => cache.invalidateQueries();
