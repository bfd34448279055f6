import { defineConfig } from "vitest/config";
import { shared } from "../../vitest.config.mjs";

export default defineConfig({
  ...shared,
  test: { root: import.meta.dirname, testTimeout: 3 * 3600_000, hookTimeout: 120_000 },
});
