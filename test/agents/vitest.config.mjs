import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { shared } from "../../vitest.config.mjs";

export default defineConfig({
  ...shared,
  root: fileURLToPath(new URL("../..", import.meta.url)),
  test: {
    include: ["test/agents/*.test.ts"],
    testTimeout: 300_000,
    hookTimeout: 60_000,
    // A real agent takes up to 800 MB, and a core while it starts.
    maxWorkers: 2,
    // These programs have races of their own, such as a key that is dropped on a busy machine.
    retry: process.env.CI ? 1 : 0,
  },
});
