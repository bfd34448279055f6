import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { shared, tags } from "../../vitest.config.mjs";

export default defineConfig({
  ...shared,
  root: fileURLToPath(new URL("../..", import.meta.url)),
  test: {
    include: ["test/agents/*.test.ts"],
    tags,
    testTimeout: 300_000,
    hookTimeout: 60_000,
    // A real agent takes up to 800 MB, and a core while it starts.
    maxWorkers: 2,
  },
});
