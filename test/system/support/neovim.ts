import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { root } from "../../support/instance.ts";
import { installed } from "./programs.ts";

/** A real headless Neovim with the plugin. Any Lua error in it fails the test. */
export class Neovim {
  #child;
  #replies = [];
  #errors = "";

  constructor(instance, args = []) {
    const init = join(root, "test/system/support/neovim.lua");
    const env = { ...instance.env, AGENTD_PLUGIN: join(root, "editors/nvim") };
    this.#child = spawn(installed("nvim"), ["--headless", "-n", "-i", "NONE", "-u", init, ...args], {
      cwd: instance.project,
      env,
    });
    this.#child.stderr.on("data", (text) => {
      this.#errors += text;
    });
    createInterface({ input: this.#child.stdout }).on("line", (line) => this.#replies.shift()(JSON.parse(line)));
    onTestFinished(() => this.quit());
  }

  async lua(code) {
    this.#child.stdin.write(`${JSON.stringify(code)}\n`);
    const { ok, value } = await new Promise((resolve) => this.#replies.push(resolve));
    if (!ok) throw new Error(value);
    return value;
  }

  value = (expression) => this.lua(`return ${expression}`);
  type = (keys) => this.lua(`vim.api.nvim_input([==[${keys}]==])`);
  command = (line) => this.lua(`vim.cmd([==[${line}]==])`);
  messages = async () => (await this.value("messages")).join("\n");
  menu = () => this.value("menu");
  text = () => this.value(`table.concat(vim.fn.getline(1, "$"), "\\n")`);
  line = async () => (await this.value(`vim.fn.getline(".")`)).replace(/ +/g, " ").trim();
  tabs = () => this.value(`vim.fn.tabpagenr("$")`);
  /** What a tab line shows of the current buffer. */
  label = () => this.value(`vim.fn.expand("%:t")`);

  async tree() {
    const lines = await this.value(`vim.fn.getbufline("Agent Threads", 1, "$")`);
    return lines.map((line) => line.replace(/ +/g, " ").trim());
  }

  async choose(label) {
    await expect.poll(async () => (await this.menu())?.labels).toContain(label);
    await this.lua(`choose([==[${label}]==])`);
  }

  /** Presses keys on the line that holds some text, once there is one. */
  async typeAt(text, keys) {
    await expect.poll(() => this.value(`vim.fn.search([==[\\V${text}]==], "cw")`)).toBeGreaterThan(0);
    await this.type(keys);
  }

  async quit() {
    if (this.#child.exitCode !== null) return;
    this.#child.stdin.write(`${JSON.stringify('vim.cmd("qall!")')}\n`);
    await once(this.#child, "close");
    expect(this.#errors).not.toMatch(/Error|E\d+:/);
  }
}
