import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { shared, tags } from "../../vitest.config.mjs";

// Tests that need other programs or the npm registry.
export default defineConfig({
  ...shared,
  root: fileURLToPath(new URL("../..", import.meta.url)),
  test: {
    include: ["test/system/*.test.ts"],
    tags,
    testTimeout: 180_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 45_000 } },
    maxWorkers: 2,
    // The default one leaves out why a test was skipped.
    reporters: ["verbose"],
  },
});
