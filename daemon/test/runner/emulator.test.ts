import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Draft } from "../../src/runner/terminal/draft.ts";
import { Emulator } from "../../src/runner/terminal/emulator.ts";
import { parseReport } from "../../src/runner/terminal/reports.ts";
import { SequenceJoiner, withoutQueries } from "../../src/runner/terminal/sequences.ts";

const seeded = { seed: 7501, numRuns: 80 };
const ST = "\x1b\\";

function emulate(output = "", env = {}) {
  const answers = [];
  const emulator = new Emulator({ size: { columns: 12, rows: 5 }, env, secrets: [] }, (answer) => answers.push(answer));
  emulator.write(output);
  return { emulator, answers };
}

const queries = [
  ["\x1b[c", "\x1b[?1;2c"],
  ["\x1b[>c", "\x1b[>0;276;0c"],
  ["\x1b[5n", "\x1b[0n"],
  ["\x1b[6n", "\x1b[1;1R"],
  ["\x1b[?u", "\x1b[?0u"],
  ["\x1b[>0q", expect.stringMatching(/^\x1bP>\|agentd \d.*\x1b\\$/)],
  ["\x1b[?1007$p", "\x1b[?1007;2$y"],
  ["\x1b[?2026$p", "\x1b[?2026;2$y"],
  ["\x1b[?996n", "\x1b[?997;1n"],
  ["\x1b[18t", "\x1b[8;5;12t"],
  [`\x1b]7501;?${ST}`, `\x1b]7501;?${ST}`],
  ["\x1b]10;?\x07", `\x1b]10;rgb:ffff/ffff/ffff${ST}`],
  [`\x1b]11;?${ST}`, `\x1b]11;rgb:0000/0000/0000${ST}`],
  ["\x1b]4;1;?;67;?\x07", `\x1b]4;1;rgb:cdcd/0000/0000${ST}\x1b]4;67;rgb:5f5f/8787/afaf${ST}`],
  [`\x1bP+q544e${ST}`, `\x1bP0+r${ST}`],
  [`\x1bP$qr${ST}`, `\x1bP1$r1;5r${ST}`],
];

const drawing = fc.constantFrom(
  ...["a", "hello ", "日本", "e\u0301", "🙂", "\r\n", "\n", "\x1b[1;31m", "\x1b[38;2;1;2;3m", "\x1b[0m", "\x1b[2;3H"],
  ...["\x1b[K", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?25l", "\x1b[?1002;1006h", "\x1b[?2004h", "\x1b[>5u", "\x1b[<u"],
  ...["\x1b[2;4r", "\x1b[r", "\x1b]0;title\x07", `\x1b]2;other${ST}`, "\x1b[5 q", "\x1b[>4;2m", "\x1b="],
);

describe("queries", () => {
  test.each(queries)("%j is answered once, and not passed on", (query, answer) => {
    expect(emulate(query).answers).toEqual([answer]);
    expect(withoutQueries(`a${query}b`)).toBe("ab");
  });

  test("are taken out wherever reads cut the output, and nothing else is", () => {
    const query = fc.constantFrom(...queries.map(([text]) => ({ text })));
    const property = fc.property(fc.array(fc.oneof(drawing, query)), fc.integer({ min: 1, max: 9 }), (parts, size) => {
      const output = parts.map((part) => part.text ?? part).join("");
      const joiner = new SequenceJoiner();
      const pieces = output.match(new RegExp(`[^]{1,${size}}`, "gu")) ?? [];
      const shown = pieces.map((piece) => withoutQueries(joiner.push(piece))).join("");
      expect(shown).toBe(parts.filter((part) => !part.text).join(""));
    });
    fc.assert(property, seeded);
  });

  test("about the keyboard follow each screen's own stack", () => {
    const steps = ["\x1b[>1u", "\x1b[>5u", "\x1b[?1049h", "\x1b[=8;2u", "\x1b[?1049l", "\x1b[<u", "\x1b[<9u"];
    const { answers } = emulate(steps.map((step) => `${step}\x1b[?u`).join(""));
    expect(answers).toEqual([1, 5, 0, 8, 5, 1, 0].map((flags) => `\x1b[?${flags}u`));
  });

  test("about colours get those of the person's terminal, if they are colours", () => {
    const { emulator, answers } = emulate();
    emulator.queries.adopt({ foreground: "rgb:00/00/00", background: "rgb:fd/f6/e3" });
    emulator.queries.adopt({ foreground: "rgb:00/00/00", background: "\x07yes\r" });
    emulator.write("\x1b]11;?\x07\x1b[?996n");
    expect(answers).toEqual([`\x1b]11;rgb:fd/f6/e3${ST}`, "\x1b[?997;2n"]);
  });
});

describe("a repaint", () => {
  const askState = `\x1b[?u\x1b[6n\x1bP$qr${ST}${[25, 1002, 1006, 1049, 2004].map((mode) => `\x1b[?${mode}$p`).join("")}`;
  const stateOf = ({ emulator, answers }) => {
    emulator.write(askState);
    return { screen: emulator.screen(), title: emulator.title, answers };
  };

  test("brings a fresh terminal to the same screen, cursor and modes", () => {
    const property = fc.property(fc.array(drawing, { size: "medium" }), (parts) => {
      const original = emulate(parts.join(""));
      expect(stateOf(emulate(original.emulator.repaint(100)))).toEqual(stateOf(original));
    });
    fc.assert(property, seeded);
  });

  test("has nothing of what a narrower terminal has cut off", () => {
    const { emulator } = emulate("\x1b[?1049habcdefghijkl\r\n12345日本");
    emulator.resize({ columns: 6, rows: 5 });
    expect(emulate(emulator.repaint(0)).emulator.screen().lines).toEqual(["abcdef", "12345"]);
  });

  test("holds the lines that scrolled off since a bookmark", () => {
    const { emulator } = emulate("1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7");
    const linesMissed = emulator.bookmark();
    emulator.write("\r\n8\r\n9\r\na line that wraps");
    const copy = emulate(emulator.repaint(linesMissed())).emulator;
    expect(copy.text({ scrollback: true })).toBe("3\n4\n5\n6\n7\n8\n9\na line that wraps");
  });
});

test("skipping through a flood ends in the same terminal as parsing all of it", () => {
  const plain = fc.constantFrom("ab", "日本", "\t", "\n", "\r", "\x1b[K", "\x1b[1m", "\x1b[44m", "\x1b[0m", "\x1b[32m");
  const text = (part) => fc.array(part, { maxLength: 6 }).map((parts) => parts.join(""));
  const property = fc.property(text(drawing), text(plain), text(plain), (before, early, late) => {
    const pieces = [before, early, ...Array.from({ length: 30 }, (_, n) => `${n}${late}\r\n`.repeat(100))];
    const [skipping, parsing] = [emulate().emulator, emulate().emulator];
    for (const piece of pieces) {
      skipping.write(piece);
      parsing.write(piece);
      parsing.screen();
    }
    expect(skipping.repaint(5000) === parsing.repaint(5000)).toBe(true);
  });
  fc.assert(property, { ...seeded, numRuns: 8 });
});

test("no output and no size breaks the emulator or keeps it busy", () => {
  const count = fc.constantFrom("", "0", "3", "1;2", "999", "2147483647");
  const control = fc.tuple(fc.constantFrom("", "?", ">"), count, fc.constantFrom(..."@ABDHIJKLMPSTXZbdhlmrsu"));
  const output = fc.oneof(
    drawing,
    fc.string({ unit: "binary-ascii" }),
    control.map((parts) => `\x1b[${parts.join("")}`),
  );
  const size = fc.record({ columns: fc.integer({ min: 2, max: 20 }), rows: fc.integer({ min: 1, max: 8 }) });
  const property = fc.property(fc.array(fc.oneof(output, output, size), { size: "medium" }), (steps) => {
    const { emulator } = emulate();
    for (const step of steps) typeof step === "string" ? emulator.write(step) : emulator.resize(step);
    emulator.repaint(10);
    emulator.write("\x18\x1bcok");
    expect(emulator.text({ scrollback: true })).toBe("ok");
  });
  fc.assert(property, seeded);
});

test("a status report keeps any message, and junk never breaks the parser", () => {
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  const property = fc.property(text, fc.string({ unit: "binary" }), (message, junk) => {
    const body = `${junk}:state=blocked:msg=${Buffer.from(message).toString("base64")}`;
    expect(parseReport(body)).toMatchObject({ state: "blocked", message });
    expect(parseReport(junk.replaceAll("=", ""))).toBeUndefined();
  });
  fc.assert(property, seeded);
});

test.each([
  ["text", "héllo🙂", false, 6],
  ["backspaces", "ab\x7f\x7f\x7f", false, 0],
  ["a deleted word", "one two \x17", false, 4],
  ["Enter", "sent\rab", true, 2],
  ["Ctrl-C and Ctrl-U under kitty", "a\x1b[99;5ub\x1b[117;5u", true, 0],
  ["a key's press and release under kitty", "\x1b[97;1:1u\x1b[97;1:3u\x1b[57441;2u", false, 1],
  ["Shift-Enter, Alt-Enter and backslash-Enter", "\x1b[13;2u\x1b[27;2;13~\x1b\r\\\r", false, 5],
  ["Ctrl-U on a second line", "ab\ncd\x15", false, 3],
  ["a paste with line ends", "\x1b[200~a\rb\x1b[201~", false, 3],
  ["the mouse, focus and arrows", "\x1b[<0;3;4M\x1b[M !!\x1b[I\x1b[C\x1b", false, 0],
  ["a recalled prompt", "\x1b[A\x1b[A\x1b[B", false, 1],
])("a draft follows %s", (_, keys, reset, delta) => {
  const draft = new Draft();
  draft.feed(keys, true);
  expect(draft.take()).toEqual({ reset, delta });
});
