import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path) => fileURLToPath(new URL(path, import.meta.url));

export const shared = {
  resolve: {
    alias: {
      "@agentd/protocol/schema": source("protocol/src/schema/index.ts"),
      "@agentd/protocol/hosts": source("protocol/src/client/hosts/index.ts"),
      "@agentd/protocol/text": source("protocol/src/text/index.ts"),
      "@agentd/protocol/wire": source("protocol/src/wire/index.ts"),
      "@agentd/protocol": source("protocol/src/index.ts"),
    },
  },
};

/** `.ci/run` leaves these out, to stay under 50 minutes. */
export const tags = [{ name: "exhaustive", description: "Takes minutes by itself." }];

export default defineConfig({
  ...shared,
  test: {
    include: ["{protocol,daemon,cli}/test/**/*.test.ts", "test/e2e/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The tests mostly wait for other processes.
    maxWorkers: 4,
  },
});
