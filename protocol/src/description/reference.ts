import { type Description, type MethodDescription, paramsOf, referencedName, type Schema } from "./openrpc.ts";

const envelope = ["seq", "at", "type"];

/** The reference page, in Markdown. */
export function renderReference(description: Description): string {
  const blocks = [
    "# Protocol reference",
    "Generated from `protocol/src/schema/` by `npm run describe -w protocol`, like [openrpc.json](../protocol/openrpc.json).\n" +
      "[protocol.md](protocol.md) explains how to connect. A field marked `?` may be absent.",
    "## Methods",
    table(
      ["Method", "Does"],
      description.methods.map(({ name, description }) => [link(name, `\`${name}\``), description]),
    ),
    ...description.methods.flatMap(renderMethod),
    "## Events",
    "Each arrives as an `event` notification, with `seq` (its number), `at` (ISO 8601, in UTC) and `type` beside these fields.",
    table(
      ["Type", "Fields", "Meaning"],
      Object.entries(description["x-events"]).map(([type, schema]) => [
        `\`${type}\``,
        inlineFields(schema, envelope),
        schema.description ?? "",
      ]),
    ),
    "## Stream notifications",
    ...Object.entries(description["x-notifications"]).flatMap(renderNamed),
    "## Types",
    ...Object.entries(description.components.schemas).flatMap(renderNamed),
    "## Error codes",
    "An error's `data.code` is one of these.",
    renderErrorCodes(description["x-error-codes"]),
    "## Limits",
    table(
      ["Limit", "Value"],
      Object.entries(description["x-limits"]).map(([name, value]) => [`\`${name}\``, value.toLocaleString("en-US")]),
    ),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function renderMethod(method: MethodDescription): string[] {
  return [
    `### ${method.name}`,
    method.description,
    fieldTable("Param", paramsOf(method)),
    fieldTable("Result", method.result.schema),
  ];
}

function renderNamed([name, schema]: [string, Schema]): string[] {
  const variants = schema.anyOf?.map((variant) => [inlineFields(variant), variant.description ?? ""]);
  return [
    `### ${name}`,
    schema.description ?? "",
    variants ? table(["One of", ""], variants) : fieldTable("Field", schema) || typeOf(schema),
  ];
}

function renderErrorCodes(kinds: Record<string, string>): string {
  const codesOf = (kind: string): string[] => Object.keys(kinds).filter((code) => kinds[code] === kind);
  const rows = [...new Set(Object.values(kinds))].map((kind) => [kind, `\`${codesOf(kind).join("`, `")}\``]);
  return table(["Kind", "Codes"], rows);
}

function fieldTable(heading: string, schema: Schema): string {
  const rows = fieldsOf(schema).map(([name, field]) => [name, typeOf(field), field.description ?? ""]);
  return rows.length > 0 ? table([heading, "Type", ""], rows) : "";
}

function inlineFields(schema: Schema, except: string[] = []): string {
  return fieldsOf(schema, except)
    .map(([name, field]) => `${name} ${typeOf(field)}`)
    .join(", ");
}

function fieldsOf({ properties = {}, required = [] }: Schema, except: string[] = []): [string, Schema][] {
  return Object.entries(properties)
    .filter(([name]) => !except.includes(name))
    .map(([name, field]) => [`\`${name}${required.includes(name) ? "" : "?"}\``, field]);
}

function typeOf(schema: Schema): string {
  const name = referencedName(schema);
  const values = "const" in schema ? [schema.const] : schema.enum;
  const [entries] = Object.values(schema.patternProperties ?? {});
  if (name) return link(name, name);
  if (values) return values.map((value) => `\`${JSON.stringify(value)}\``).join(" | ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (entries) return `map of ${typeOf(entries)}`;
  if (schema.properties) return `{${inlineFields(schema)}}`;
  if (schema.maximum !== undefined) return `${schema.type}, ${schema.minimum ?? 0} to ${schema.maximum}`;
  return schema.type ?? "anything";
}

function link(heading: string, text: string): string {
  return `[${text}](#${heading.toLowerCase().replace(/[^\w-]/g, "")})`;
}

function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(headings), `|${"---|".repeat(headings.length)}`, ...rows.map(line)].join("\n");
}
