import { Unicode11Addon } from "@xterm/addon-unicode11";
import xterm from "@xterm/headless";
import { spawn } from "node-pty";
import { onTestFinished } from "vitest";
import { agentctl } from "./instance.ts";

/** Runs agentctl in a terminal, as a person would. It is ended with the test. */
export function ctlInTerminal(instance, args, { env = {}, cwd = instance.project, ...size } = {}) {
  const terminal = new UserTerminal(process.execPath, [agentctl, ...args], {
    cwd,
    env: { ...instance.env, ...env },
    ...size,
  });
  onTestFinished(() => terminal.close());
  return terminal;
}

/** A person's terminal: a PTY and an emulator that draws what a program prints, and answers its queries. */
export class UserTerminal {
  /** Every byte so far. */
  output = "";
  #listeners = new Set<() => void>();
  #running = true;

  constructor(file, args, { cwd, env, columns = 80, rows = 24 }) {
    this.emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 5000, allowProposedApi: true });
    this.emulator.loadAddon(new Unicode11Addon());
    this.emulator.unicode.activeVersion = "11";
    this.pty = spawn(file, args, { cwd, env, cols: columns, rows });
    this.emulator.onData((answer) => this.type(answer));
    this.pty.onData((data) => {
      this.output += data;
      this.emulator.write(data, () => {
        for (const listener of this.#listeners) listener();
      });
    });
    /** `{exitCode, signal}`, once all output is drawn. */
    this.exited = new Promise((resolve) =>
      this.pty.onExit((status) => {
        this.#running = false;
        this.emulator.write("", () => resolve(status));
      }),
    );
  }

  type(keys) {
    if (this.#running) this.pty.write(keys);
  }

  resize(columns, rows) {
    this.emulator.resize(columns, rows);
    this.pty.resize(columns, rows);
  }

  screen({ scrollback = false } = {}) {
    const buffer = this.emulator.buffer.active;
    const lines = [];
    for (let row = scrollback ? 0 : buffer.baseY; row < buffer.length; row++) {
      lines.push(buffer.getLine(row).translateToString(true).trimEnd());
    }
    return lines.join("\n").trimEnd();
  }

  /** The screen, once it holds a text, matches a pattern or meets a condition. */
  sees(wanted, { timeout = 45_000 } = {}) {
    const matches = (screen) => {
      if (typeof wanted === "function") return wanted(screen);
      return typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen);
    };
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`Never saw ${wanted} on:\n${this.screen()}`)), timeout);
      const check = () => {
        const screen = this.screen();
        if (!matches(screen)) return;
        clearTimeout(timer);
        this.#listeners.delete(check);
        resolve(screen);
      };
      this.#listeners.add(check);
      check();
    });
  }

  async close() {
    if (this.#running) this.pty.kill("SIGKILL");
    await this.exited;
  }
}
