import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mergeArguments } from "../../src/agents/common/arguments.ts";
import { keys, paste } from "../../src/agents/common/keys.ts";
import { optionFor, readMenu } from "../../src/agents/common/menu.ts";
import { terminalDefaults } from "../../src/agents/common/terminal-defaults.ts";
import { screenOf, Terminal } from "./signals.ts";

const seeded = { seed: 7501, numRuns: 200 };

describe("arguments", () => {
  const model = (value) => ({ names: ["--model", "-m"], value });

  test.each([
    [["--model", "a", "-x"], "b", ["-x", "--model", "b"]],
    [["--model=a", "-m", "c"], undefined, ["-m", "c"]],
    [["--model-file", "a"], "b", ["--model-file", "a", "--model", "b"]],
    [["--", "--model", "a"], "b", ["--model", "b", "--", "--model", "a"]],
    [[], "-odd", ["--model=-odd"]],
  ])("%j with the model %s", (args, value, merged) => {
    expect(mergeArguments(args, [model(value)])).toEqual(merged);
  });

  test("a switch takes no value, and stays where only the user gave it", () => {
    const merge = (on) => mergeArguments(["--yolo", "x", "--yolo"], [{ names: ["--yolo"], on }]);
    expect([merge(true), merge(false)]).toEqual([
      ["x", "--yolo"],
      ["x", "--yolo"],
    ]);
  });
});

test("no text can end its own paste or press a key", () => {
  const piece = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\x1b[201~", "\r", "\x03", "\x9b201~"));
  const staysText = (pieces) => !/[\x00-\x08\x0b-\x1f\x7f-\x9f]/.test(paste(pieces.join("")).slice(6, -6));
  fc.assert(fc.property(fc.array(piece), staysText), seeded);
});

describe("menus", () => {
  const labels = ["Yes", "Yes, and don’t ask again", "Yes, and switch to auto mode for all", "No, and say why"];

  test("a decision finds its option in any position, below a numbered list in the transcript", () => {
    const findsIt = (order) => {
      const options = order.map((label, index) => `${index === 0 ? "❯" : " "} ${index + 1}. ${label}`);
      const menu = readMenu(screenOf(["1. No", "2. Yes", "3. Allow", "", ...options].join("\n")));
      const decisions = [{ type: "approve" }, { type: "approve", always: true }, { type: "deny" }];
      expect(decisions.map((decision) => optionFor(decision, menu).label)).toEqual([labels[0], labels[1], labels[3]]);
    };
    fc.assert(fc.property(fc.shuffledSubarray(labels, { minLength: 4 }), findsIt), seeded);
  });

  test("Enter is pressed only once the screen shows the option selected", () => {
    const terminal = new Terminal(terminalDefaults);
    terminal.report("blocked", { kind: "permission" });
    terminal.draw("❯ 1. Yes\n  2. No");
    expect(terminal.answer({ type: "deny" })).toBe(keys.down);
    expect(() => terminal.answer({ type: "approve", always: true })).toThrow('It offers "Yes", "No"');
    terminal.draw("  1. Yes\n❯ 2. No");
    expect(terminal.answer({ type: "deny" })).toBe(keys.enter);
  });
});

describe("reports", () => {
  test("outrank output, and a state from the future changes nothing", () => {
    const terminal = new Terminal(terminalDefaults);
    terminal.report("done");
    expect(terminal.output()).toMatchObject({ activity: "idle", source: "osc7501" });
    expect(terminal.report("dreaming").activity).toBe("idle");
  });

  test("a part blocks the whole, but does not put it to work", () => {
    const terminal = new Terminal(terminalDefaults);
    terminal.report("idle");
    const part = (state) => terminal.change((at) => ({ partReports: { t: { id: "startup/trust", state, at } } }));
    expect(part("working").activity).toBe("idle");
    expect(part("blocked").waitingFor.kind).toBe("trust");
  });
});

describe("patterns", () => {
  const definition = { activityPatterns: { askingPatterns: ["Do you want"], readyPatterns: ["> "] } };

  test("quiet is idle only at the ready pattern", () => {
    const terminal = new Terminal(terminalDefaults, definition);
    expect(terminal.output().activity).toBe("working");
    expect(terminal.draw("Thinking▮").activity).toBe("working");
    expect(terminal.draw("Done\n> ▮").activity).toBe("idle");
  });

  test("a question wins over a ready pattern below it, until it has an answer", () => {
    const terminal = new Terminal(terminalDefaults, definition);
    expect(terminal.draw("Do you want it?\n> ▮").waitingFor.summary).toBe("Do you want it?");
    expect(terminal.draw("Do you want it?\n> y▮").activity).toBe("waiting");
    terminal.output();
    expect(terminal.draw("Do you want it?\n> y\nDone\n> ▮").activity).toBe("idle");
    expect(terminal.draw("Do you want it?\n> y\nDo you want it?\n> ▮").activity).toBe("waiting");
  });

  test("a question that was answered without an echo is over once the program goes on", () => {
    const terminal = new Terminal(terminalDefaults, definition);
    terminal.draw("Do you want it? ▮");
    expect(terminal.draw("Do you want it?\n(a hint)▮").activity).toBe("waiting");
    terminal.change((answeredAt) => ({ answeredAt }));
    expect(terminal.draw("Do you want it?\nTesting▮").activity).toBe("working");
    expect(terminal.draw("Do you want it?\nTesting\nStill▮").activity).toBe("working");
    expect(terminal.draw("Do you want it?\nrm -r data▮").activity).toBe("waiting");
  });

  test("what a resumed program prints first is no turn", () => {
    const terminal = new Terminal(terminalDefaults, definition);
    terminal.signals.resumed = true;
    expect(terminal.output().activity).toBe("starting");
  });
});
