import { style } from "./style.ts";
import { pad, truncate, widthOf } from "./width.ts";

const gap = "  ";

/** Aligned columns under a header. Cells are single lines. On a terminal, each row is cut to its width. */
export function table(header: string[], rows: string[][]): string {
  return alignColumns([header.map((name) => style.dim(name)), ...rows])
    .map(fitTerminal)
    .join("\n");
}

/** Names and values side by side. A name without a value is left out. */
export function fields(entries: [name: string, value: string | number | false | undefined][]): string {
  const shown = entries.filter(([, value]) => value !== undefined && value !== false && value !== "");
  const width = Math.max(...shown.map(([name]) => name.length));
  const indent = `\n${" ".repeat(width)}${gap}`;
  return shown
    .map(([name, value]) => `${style.dim(name.padEnd(width))}${gap}${String(value).replaceAll("\n", indent)}`)
    .join("\n");
}

export function alignColumns(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.slice(0, -1).entries()) {
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
    }
  }
  return rows.map((row) =>
    row
      .map((cell, column) => (column === row.length - 1 ? cell : pad(cell, widths[column] ?? 0)))
      .join(gap)
      .trimEnd(),
  );
}

export function fitTerminal(line: string): string {
  return process.stdout.columns ? truncate(line, process.stdout.columns) : line;
}
