// The bench itself: an installed agentd and a tmux server, side by side in one clean environment.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pty from "node-pty";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const acpAgent = join(root, "test/scripted/acp-agent.mjs");
export const size = { columns: 120, rows: 40 };

const agents = [
  { id: "sh", name: "Script", commandTemplate: "exec sh -c {{prompt}}" },
  { id: "instant", name: "Instant", commandTemplate: "false {{prompt}}", acpCommand: `node '${acpAgent}'` },
];

/** Installs the tarball as a user would, and returns the package's folder. */
export function install(prefix) {
  const npm = (...args) => execFileSync("npm", [...args, "--silent"], { cwd: root, encoding: "utf8" }).trim();
  npm("install", "--global", "--prefix", prefix, join(prefix, npm("pack", "--pack-destination", prefix)));
  return join(prefix, "lib/node_modules/agentd");
}

export class Lab {
  dir = mkdtempSync("/tmp/agentd-bench-");
  env = {
    HOME: this.dir,
    AGENTD_HOME: join(this.dir, "state"),
    AGENTD_KEYRING: "off",
    PATH: join(this.dir, "bin"),
    SHELL: "/bin/sh",
    TERM: "xterm-256color",
    LANG: "C.UTF-8",
  };
  #closers = [];
  #names = 0;

  constructor(installed) {
    this.agentctl = [process.execPath, join(installed, "dist/agentctl.cjs")];
    this.agentd = [process.execPath, join(installed, "dist/agentd.cjs")];
    this.protocol = createRequire(import.meta.url)(join(installed, "dist/cli-protocol.cjs"));
    this.tmux = ["tmux", "-S", join(this.dir, "tmux.sock"), "-f", join(this.dir, "tmux.conf")];
    for (const folder of [this.env.AGENTD_HOME, this.env.PATH]) mkdirSync(folder, { mode: 0o700 });
    symlinkSync(process.execPath, join(this.env.PATH, "node"));
    for (const tool of ["sh", "cat", "sleep", "tty", "false", "tmux"]) {
      symlinkSync(execFileSync("which", [tool], { encoding: "utf8" }).trim(), join(this.env.PATH, tool));
    }
    const config = { metadata: { enabled: false }, notifications: { enabled: false } };
    writeFileSync(join(this.env.AGENTD_HOME, "config.json"), JSON.stringify(config));
    writeFileSync(join(this.env.AGENTD_HOME, "agents.json"), JSON.stringify({ agents }));
    writeFileSync(join(this.dir, "tmux.conf"), "set -g status off\n");
  }

  /** Runs a command to its end, and gives its output. */
  async run([program, ...args]) {
    const child = spawn(program, args, { cwd: this.dir, env: this.env, stdio: ["ignore", "pipe", "pipe"] });
    const output = [];
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => output.push(chunk));
    const [code] = await once(child, "close");
    if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited ${code}: ${Buffer.concat(output)}`);
    return Buffer.concat(output).toString();
  }

  async connect(options = {}) {
    const client = await this.protocol.connect({ env: this.env, daemonCommand: this.agentd, ...options });
    this.#closers.push(() => client.close());
    return client;
  }

  async request(method, params) {
    this.client ??= await this.connect();
    return this.client.insist(method, params);
  }

  async startThread(params) {
    return (await this.request("thread/start", { cwd: this.dir, env: this.env, size, ...params })).thread.key;
  }

  /** Runs a shell script under agentd or tmux, behind one interface. */
  async open(supervisor, script) {
    if (supervisor === "agentd") {
      const thread = await this.startThread({ agent: "sh", prompt: script });
      return {
        screen: async () => (await this.request("terminal/screen", { thread })).text,
        attach: () => this.#inTerminal([...this.agentctl, "attach", thread]),
        close: () => this.request("thread/stop", { thread }),
      };
    }
    const name = `session${++this.#names}`;
    await this.run([
      ...this.tmux,
      "new-session",
      "-d",
      "-s",
      name,
      "-x",
      `${size.columns}`,
      "-y",
      `${size.rows}`,
      script,
    ]);
    return {
      screen: () => this.run([...this.tmux, "capture-pane", "-p", "-t", name]),
      attach: () => this.#inTerminal([...this.tmux, "attach", "-t", name]),
      redraw: () => this.run([...this.tmux, "refresh-client"]),
      close: () => this.run([...this.tmux, "kill-session", "-t", name]),
    };
  }

  fifo() {
    const path = join(this.dir, `fifo${++this.#names}`);
    execFileSync("mkfifo", [path]);
    return path;
  }

  async close() {
    for (const close of this.#closers) close();
    await this.run([...this.agentctl, "daemon", "stop", "--all"]);
    if (readdirSync(this.dir).includes("tmux.sock")) await this.run([...this.tmux, "kill-server"]).catch(() => {});
    rmSync(this.dir, { recursive: true, force: true });
  }

  /** A terminal that takes output as fast as it comes, and does not draw it. */
  #inTerminal([program, ...args]) {
    const terminal = pty.spawn(program, args, { cwd: this.dir, env: this.env, cols: size.columns, rows: size.rows });
    this.#closers.push(() => terminal.kill());
    const sees = (text) =>
      new Promise((resolve) => {
        let tail = "";
        const listener = terminal.onData((data) => {
          tail = tail.slice(-text.length) + data;
          if (!tail.includes(text)) return;
          listener.dispose();
          resolve();
        });
      });
    return { sees, fd: terminal.fd };
  }
}
