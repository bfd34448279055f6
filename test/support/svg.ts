const [cellWidth, cellHeight, margin] = [8.4, 18, 14];
const [foreground, background] = ["#d7dae0", "#1b1e24"];
const palette = ["#3f4451", "#f07178", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d7dae0"];

/** A picture of what a terminal emulator shows. */
export function toSvg(emulator) {
  const [width, height] = [emulator.cols * cellWidth + 2 * margin, emulator.rows * cellHeight + 2 * margin];
  const buffer = emulator.buffer.active;
  const rows = Array.from({ length: emulator.rows }, (_, row) =>
    runsOf(buffer.getLine(buffer.baseY + row))
      .map((run) => draw(run, row))
      .join(""),
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="14" xml:space="preserve" style="white-space: pre">
<rect width="100%" height="100%" rx="8" fill="${background}"/>
${rows.filter(Boolean).join("\n")}
</svg>
`;
}

/** Neighbouring cells that look alike. */
function runsOf(line) {
  const runs = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    const look = lookOf(cell);
    if (JSON.stringify(runs.at(-1)?.look) !== JSON.stringify(look)) runs.push({ look, column, cells: 0, text: "" });
    runs.at(-1).cells++;
    runs.at(-1).text += cell.getWidth() === 0 ? "" : cell.getChars() || " ";
  }
  return runs;
}

function lookOf(cell) {
  const colour = cell.isFgPalette() ? palette[cell.getFgColor() % 8] : foreground;
  const attributes = [
    `fill="${cell.isInverse() ? background : colour}"`,
    cell.isBold() && 'font-weight="bold"',
    cell.isItalic() && 'font-style="italic"',
    cell.isDim() && 'opacity="0.55"',
    cell.isUnderline() && 'text-decoration="underline"',
  ];
  return { attributes: attributes.filter(Boolean).join(" "), behind: cell.isInverse() ? colour : undefined };
}

function draw({ look, column, cells, text }, row) {
  const [x, y, width] = [
    (margin + column * cellWidth).toFixed(1),
    margin + row * cellHeight,
    (cells * cellWidth).toFixed(1),
  ];
  const behind = look.behind
    ? `<rect x="${x}" y="${y}" width="${width}" height="${cellHeight}" fill="${look.behind}" shape-rendering="crispEdges"/>`
    : "";
  if (text.trim() === "") return behind;
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `${behind}<text x="${x}" y="${y + 14}" textLength="${width}" ${look.attributes}>${escaped}</text>`;
}
