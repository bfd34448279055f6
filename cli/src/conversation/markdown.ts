import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { safe } from "../render/safe.ts";
import { style } from "../render/style.ts";
import { alignColumns } from "../render/table.ts";
import { widthOf, wrap } from "../render/width.ts";
import { highlight } from "./highlight.ts";

/** Parsing is not linear for every input, and a text this long is data rather than prose. */
const longestMarkdown = 100_000;

/** Lays Markdown out for a terminal. It may stop anywhere, as it does while it streams. */
export function renderMarkdown(text: string, columns: number): string[] {
  if (text.length > longestMarkdown) return wrap(text, columns);
  try {
    return blocks(Lexer.lex(text), columns);
  } catch {
    // Thousands of nested quotes overflow the parser's stack.
    return wrap(text, columns);
  }
}

function blocks(tokens: Token[], columns: number, separator = [""]): string[] {
  return (tokens as MarkedToken[])
    .map((token) => block(token, columns))
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index === 0 ? lines : [...separator, ...lines]));
}

function block(token: MarkedToken, columns: number): string[] {
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return wrap(style.bold((token.depth === 1 ? style.underline : String)(inline(token.tokens))), columns);
    case "code":
      return wrap(highlight(token.text, token.lang?.split(/\s/)[0] ?? ""), columns - 2).map((line) => `  ${line}`);
    case "blockquote":
      return blocks(token.tokens, columns - 2).map((line) => `${style.dim("┃")} ${line}`);
    case "list":
      return token.items.flatMap((item, index) =>
        listItem(item, token.ordered && Number(token.start) + index, columns),
      );
    case "table":
      return table(token, columns);
    case "hr":
      return [style.dim("─".repeat(Math.max(0, Math.min(columns, 40))))];
    case "paragraph":
    case "text":
      return wrap(inline(token.tokens ?? [token]), columns);
    default:
      return wrap(token.raw.trimEnd(), columns);
  }
}

function listItem({ task, checked, tokens }: Tokens.ListItem, number: number | false, columns: number): string[] {
  const box = task ? `[${checked ? "x" : " "}] ` : "";
  const marker = `${number === false ? "•" : `${number}.`} ${box}`;
  const [first = "", ...rest] = blocks(tokens, columns - marker.length, []);
  return [style.dim(marker) + first, ...rest.map((line) => " ".repeat(marker.length) + line)];
}

/** A table that is too wide becomes one record after another, so that no cell is lost. */
function table({ header, rows }: Tokens.Table, columns: number): string[] {
  const names = header.map((cell) => style.bold(inline(cell.tokens)));
  const cells = rows.map((row) => row.map((cell) => inline(cell.tokens)));
  const aligned = alignColumns([names, ...cells]);
  if (aligned.every((line) => widthOf(line) <= columns)) return aligned;
  const records = cells.map((row) => row.map((cell, column) => `${names[column]}: ${cell}`).join("\n"));
  return wrap(records.join("\n\n"), columns);
}

function inline(tokens: Token[]): string {
  return (tokens as MarkedToken[]).map(span).join("");
}

function span(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      return style.bold(inline(token.tokens));
    case "em":
      return style.italic(inline(token.tokens));
    case "del":
      return style.strikethrough(inline(token.tokens));
    case "codespan":
      return style.cyan(token.text);
    case "br":
      return "\n";
    case "checkbox":
      return "";
    case "link":
    case "image": {
      const address = token.text === token.href ? "" : style.dim(` (${safe(token.href)})`);
      return style.underline(inline(token.tokens)) + address;
    }
    case "text":
    case "escape":
      // The parser turns `&#27;` into the character.
      return "tokens" in token && token.tokens ? inline(token.tokens) : safe(token.text);
    default:
      return token.raw;
  }
}
