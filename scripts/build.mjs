import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");

const daemonEntries = {
  agentd: "daemon/src/main.ts",
  "runner-terminal": "daemon/src/runner/terminal/main.ts",
  "runner-acp": "daemon/src/runner/acp/main.ts",
  "history-worker": "daemon/src/history/worker/main.ts",
  keyring: "daemon/src/secrets/keyring-main.ts",
};

const bundles = await Promise.all([
  bundle(Object.fromEntries(Object.entries(daemonEntries).filter(([, source]) => existsSync(join(root, source))))),
  bundle({ "cli-protocol": "protocol/src/index.ts" }),
  bundleCli({ agentctl: "cli/src/main.ts" }),
]);
install(bundles.flat());

async function bundle(entryPoints, plugins = []) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints,
    outdir: dist,
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    target: "node20.19",
    // CommonJS starts faster than an ES module.
    format: "cjs",
    supported: { "dynamic-import": false },
    mainFields: ["module", "main"],
    external: ["node-pty", "@photostructure/sqlite", "@napi-rs/keyring"],
    plugins,
    write: false,
  });
  return outputFiles;
}

/**
 * What the CLI loads with import() becomes a file of its own, so that other commands need not parse it.
 * All of them share one copy of the protocol, and so one AgentdError class.
 */
async function bundleCli(entries, known = new Set()) {
  const lazy = {};
  const split = ({ onResolve }) => {
    onResolve({ filter: /^@agentd\/protocol$/ }, () => ({ path: "./cli-protocol.cjs", external: true }));
    onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import") return undefined;
      const source = join(resolveDir, path);
      const name = `cli-${relative(join(root, "cli/src"), source).replace(/\.ts$/, "").replaceAll("/", "-")}`;
      if (!known.has(name)) lazy[name] = source;
      known.add(name);
      return { path: `./${name}.cjs`, external: true };
    });
  };
  const files = await bundle(entries, [{ name: "split", setup: split }]);
  return Object.keys(lazy).length === 0 ? files : [...files, ...(await bundleCli(lazy, known))];
}

function install(files) {
  mkdirSync(dist, { recursive: true });
  const hash = createHash("sha256");
  for (const { path, contents } of files.sort((a, b) => a.path.localeCompare(b.path))) {
    hash.update(contents);
    // A running daemon may start a runner from these files at any moment.
    writeFileSync(`${path}.new`, contents, { mode: 0o755 });
    renameSync(`${path}.new`, path);
  }
  writeFileSync(join(dist, "build-id"), hash.digest("hex").slice(0, 16));
}
