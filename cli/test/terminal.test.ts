import { expect, test } from "vitest";
import { DetachKey } from "../src/terminal/detach-key.ts";
import { Trail } from "../src/terminal/trail.ts";

test.each([
  ["ctrl-\\", "ab\x1c", 2],
  ["ctrl-\\", "a\x1b[92;5u", 1],
  ["ctrl-\\", "\x1b[92;133:1u", 0], // with Num Lock on
  ["ctrl-\\", "\x1b[35::92;5u", 0], // a German keyboard
  ["ctrl-\\", "\x1b[27;5;92~", 0],
  ["ctrl-_", "\x1b[45:95;6u", 0],
  ["ctrl-a", "\x01", 0],
  ["ctrl-a", "\x1c\x1b[92;5u", -1],
  ["ctrl-\\", "\\\x1b[92;1u\x1b[92;7u\x1b[92;5:3u", -1], // plain, with Alt too, and released
])("%s in %j is at %i", (setting, input, index) => {
  expect(new DetachKey(setting).indexIn(input)).toBe(index);
});

test("the detach key is text inside a paste, however many reads that takes", () => {
  const key = new DetachKey("ctrl-\\");
  expect(["\x1b[200~a", "\x1c", "\x1b[201~\x1c"].map((input) => key.indexIn(input))).toEqual([-1, -1, 6]);
});

test("a trail undoes what is still changed, and nothing else", () => {
  const trail = new Trail();
  trail.follow("\x1b[?1049h\x1b[?1000;2031h\x1b[?7l\x1b]11;#123\x07");
  trail.follow("\x1b[?1000l\x1b[?1049l");
  expect(trail.undo()).toBe("\x1b[?2031l\x1b[?7h\x1b]111\x07\x1b[0m");
  expect(trail.undo()).toBe("\x1b[0m");
});
