import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    outDir: "../lineage_assets/server/static",
    emptyOutDir: true,
    chunkSizeWarningLimit: 800,
    license: { fileName: "assets/licenses.txt" },
    // "use client" in dependencies means nothing to a page that is rendered only in the browser.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: {
    proxy: { "/api": { target: process.env.LINEAGE_URL ?? "http://127.0.0.1:3100", changeOrigin: false } },
  },
});
