import { expect, test } from "vitest";
import { printedAfter } from "../src/prompts/replies.ts";

test.each([
  ["a reply that repeats the prompt", "hello", "banner\nbot> hello\necho: hello\nbot>", "echo: hello"],
  ["the latest of two equal prompts", "date", "$ date\nMonday\n$ date\nTuesday\n$", "Tuesday"],
  ["a reply that the next prompt has followed", "one", "$ one\n1\n$ two\n2", "1"],
  ["a prompt of two lines", "a\nb", "> a\nb\nboth\n>", "both"],
  ["a program that got its prompt as an argument", "why", "because\nof this", "because\nof this"],
])("reads %s off the terminal", (_, prompt, terminal, reply) => {
  expect(printedAfter(prompt, terminal)).toBe(reply);
});
