import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");

const entries = {
  agentctl: "cli/src/main.ts",
  agentd: "daemon/src/main.ts",
  "runner-terminal": "daemon/src/runner/terminal/main.ts",
  "runner-acp": "daemon/src/runner/acp/main.ts",
  "history-worker": "daemon/src/history/worker/main.ts",
};

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: Object.fromEntries(Object.entries(entries).filter(([, source]) => existsSync(join(root, source)))),
  outdir: dist,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  target: "node20.19",
  // CommonJS starts faster than an ES module.
  format: "cjs",
  mainFields: ["module", "main"],
  external: ["node-pty", "@photostructure/sqlite"],
  write: false,
});

mkdirSync(dist, { recursive: true });
const hash = createHash("sha256");
for (const { path, contents } of outputFiles) {
  hash.update(contents);
  // A running daemon may start a runner from these files at any moment.
  writeFileSync(`${path}.new`, contents, { mode: 0o755 });
  renameSync(`${path}.new`, path);
}
writeFileSync(join(dist, "build-id"), hash.digest("hex").slice(0, 16));
