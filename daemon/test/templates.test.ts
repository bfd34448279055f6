import { spawnSync } from "node:child_process";
import { limits } from "@agentd/protocol";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scan } from "../src/agents/definitions/shell-syntax.ts";
import { programOf, templateCommand, toScript } from "../src/agents/definitions/templates.ts";

function run(template, values, args = []) {
  const command = templateCommand(template, values, args);
  const env = { PATH: "/usr/bin:/bin", ...command.env };
  return spawnSync(command.file, command.args, { env, encoding: "utf8" });
}

const awkward = ["'", '"', "`echo x`", "$(echo x)", "$HOME", "\\", "\n", ";", "*", " ", "{{cwd}}", "$&", "é", "-n"];
const awkwardText = fc.array(fc.constantFrom(...awkward), { minLength: 1 }).map((parts) => parts.join(""));

describe("a template", () => {
  test("refers to the prompt by a quoted variable", () => {
    expect(toScript("aider -m {{prompt}}")).toBe('aider -m "$__AGENT_PROMPT__"');
  });

  test("passes any text through unchanged, wherever its placeholder stands", () => {
    const template = `printf '%s\\0' {{prompt}} x={{cwd}}/y "in {{cwd}}" 'in {{id}}' "$(printf %s. {{id}})"`;
    fc.assert(
      fc.property(awkwardText, awkwardText, awkwardText, awkwardText, (prompt, cwd, id, arg) => {
        const words = run(template, { prompt, cwd, id }, [arg]).stdout.split("\0");
        expect(words).toEqual([prompt, `x=${cwd}/y`, `in ${cwd}`, `in ${id}`, `${id}.`, arg, ""]);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test.each([
    ["printf %s {{prompt}} | tr a-z A-Z", "HI"],
    ["GREETING={{prompt}} printenv GREETING", "hi\n"],
    ["cd / && echo {{prompt}} $PWD", "hi /\n"],
    ["# it's a comment\necho {{prompt}}", "hi\n"],
    ["cat <<END\nit's {{cwd}}\nEND\necho {{prompt}}", "it's /a b\nhi\n"],
    ["(echo {{prompt}})", "hi\n"],
    ["env echo {{prompt}} 2>&1", "hi\n"],
  ])("is a shell script: %j", (template, output) => {
    expect(run(template, { prompt: "hi", cwd: "/a b" }).stdout).toBe(output);
  });

  test("of one command runs as the process that was started", () => {
    const { pid, stdout } = run("sh -c 'echo $$' {{prompt}} 2>&1", { prompt: "hi" });
    expect(Number(stdout)).toBe(pid);
  });

  test('takes arguments where it says "$@"', () => {
    expect(run('echo "$@" -- {{prompt}} | cat', { prompt: "hi" }, ["a", "b"]).stdout).toBe("a b -- hi\n");
  });

  test.each([
    "x {{prompt}};",
    "x {{prompt}} &",
    "x {{prompt}} # note",
    "(x {{prompt}})",
    "if x {{prompt}}; then y; fi",
  ])("refuses arguments that would be lost or run: %j", (template) => {
    expect(() => templateCommand(template, { prompt: "hi" }, ["rm"])).toThrow('Write "$@"');
  });

  test("needs its prompt, within the limit for one variable", () => {
    const template = "printf %s {{prompt}} | wc -c";
    const longest = "x".repeat(limits.argumentPromptBytes);
    expect(Number(run(template, { prompt: longest }).stdout)).toBe(limits.argumentPromptBytes);
    for (const [prompt, code] of [
      [`${longest}x`, "PROMPT_TOO_LARGE"],
      [undefined, "PROMPT_REQUIRED"],
      ["a\0b", "INVALID_PARAMS"],
    ]) {
      expect(() => templateCommand(template, { prompt })).toThrow(expect.objectContaining({ code }));
    }
  });

  test.each([
    ["aider -m {{prompt}}", "aider"],
    ["A=1 B='x y' exec aider {{prompt}}", "aider"],
    ["'/opt/my tools/agent' {{prompt}}", "/opt/my tools/agent"],
    ["~/bin/agent {{prompt}}", "/home/me/bin/agent"],
    [". venv/bin/activate && aider {{prompt}}", "/bin/sh"],
    ["PATH=/opt/bin aider {{prompt}}", "/bin/sh"],
    ["{{cwd}}/agent {{prompt}}", "/bin/sh"],
  ])("%j begins with the program %s", (template, program) => {
    expect(programOf(template, { HOME: "/home/me" })).toBe(program);
  });

  test("is scanned to its end, however malformed", () => {
    const pieces = [...awkward, "(", ")", "`", "#", "<<", "<<E\n", "\nE\n", "{{prompt}}"];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30 }), (parts) => {
        const template = parts.join("");
        expect(scan(template)).toHaveLength(template.length);
        expect(programOf(template, {})).toBeTypeOf("string");
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

test.each([
  ["agent -x # note", "exec agent -x # note"],
  ["cd sub && A=1 agent;", "cd sub && A=1 exec agent;"],
  ["export A=1\nprepare\nagent 2>&1", "export A=1\nprepare\nexec agent 2>&1"],
  ["cd sub && \\\n  A=1 agent", "cd sub && \\\n  A=1 exec agent"],
  ...[
    "agent | tee log",
    "server & agent",
    "agent &",
    "trap tidy EXIT; agent",
    ". ./functions && agent",
    "agent () { :; }; agent",
    "cat <<END\nagent\nEND",
    "while true; do agent; done",
  ].map((template) => [template, template]),
])("runs %j as %j", (template, script) => {
  expect(templateCommand(template, {}).args[1]).toBe(script);
});
