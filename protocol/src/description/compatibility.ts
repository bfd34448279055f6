import { type Description, paramsOf, referencedName, type Schema } from "./openrpc.ts";

/** What a client sends may only become more lenient; what it receives may only gain fields and values. */
type Direction = "sent" | "received";

const lowerBounds = ["minimum", "minLength", "minItems"] as const;
const upperBounds = ["maximum", "maxLength", "maxItems"] as const;

/** Every way in which a client written for `released` could fail against `current`. */
export function breakingChanges(released: Description, current: Description): string[] {
  const schemas = new SchemaComparison(released, current);
  const methodsOf = ({ methods }: Description) => Object.fromEntries(methods.map((method) => [method.name, method]));
  const received = (was: Schema, is: Schema, name: string): string[] => schemas.compare(was, is, name, "received");
  return [
    ...compareTables(methodsOf(released), methodsOf(current), (was, is, name) => [
      ...schemas.compare(paramsOf(was), paramsOf(is), `${name} params`, "sent"),
      ...received(was.result.schema, is.result.schema, `${name} result`),
    ]),
    ...compareTables(released["x-events"], current["x-events"], received),
    ...compareTables(released["x-notifications"], current["x-notifications"], received),
    ...compareTables(released["x-error-codes"], current["x-error-codes"], (was, is, code) =>
      was === is ? [] : [`${code} changed its kind from ${was} to ${is}`],
    ),
    ...compareTables(released["x-limits"], current["x-limits"], (was, is, name) =>
      is >= was ? [] : [`${name} fell from ${was} to ${is}`],
    ),
  ];
}

function compareTables<T>(
  released: Record<string, T> = {},
  current: Record<string, T> = {},
  compare: (was: T, is: T, path: string) => string[],
  prefix = "",
): string[] {
  return Object.entries(released).flatMap(([name, was]) => {
    const is = current[name];
    return is === undefined ? [`${prefix}${name} was removed`] : compare(was, is, prefix + name);
  });
}

class SchemaComparison {
  constructor(
    private readonly released: Description,
    private readonly current: Description,
  ) {}

  compare(before: Schema, after: Schema, path: string, direction: Direction): string[] {
    const was = resolve(before, this.released);
    const is = resolve(after, this.current);
    const within = (a: Schema, b: Schema, at: string): string[] => this.compare(a, b, at, direction);
    if (was.anyOf || (is.anyOf && direction === "sent")) {
      return (was.anyOf ?? [was]).flatMap((variant, index) =>
        (is.anyOf ?? [is]).some((candidate) => within(variant, candidate, path).length === 0)
          ? []
          : [`${path} lost or changed its variant ${index + 1}`],
      );
    }
    if (was.type !== is.type) return [`${path} changed its type from ${was.type} to ${is.type}`];
    return [
      ...changedValues(was, is, direction).map((change) => `${path} ${change}`),
      ...changedPresence(was, is, direction).map((change) => `${path}.${change}`),
      ...compareTables(was.properties, is.properties, within, `${path}.`),
      ...compareTables(was.patternProperties, is.patternProperties, within, `${path}.`),
      ...(was.items ? within(was.items, is.items ?? {}, `${path}[]`) : []),
    ];
  }
}

function resolve(schema: Schema, { components }: Description): Schema {
  return components.schemas[referencedName(schema) ?? ""] ?? schema;
}

function changedValues(was: Schema, is: Schema, direction: Direction): string[] {
  const valuesOf = (schema: Schema): unknown[] | undefined => ("const" in schema ? [schema.const] : schema.enum);
  const [before, after] = [valuesOf(was), valuesOf(is)];
  const lost = after && before?.filter((value) => !after.includes(value)).map((value) => `lost the value ${value}`);
  const [narrow, wide] = direction === "sent" ? [was, is] : [is, was];
  const moved = [
    ...lowerBounds.filter((bound) => (wide[bound] ?? -Infinity) > (narrow[bound] ?? -Infinity)),
    ...upperBounds.filter((bound) => (wide[bound] ?? Infinity) < (narrow[bound] ?? Infinity)),
    ...(wide.pattern !== undefined && wide.pattern !== narrow.pattern ? ["pattern"] : []),
    ...(direction === "sent" && after && !before ? ["set of values"] : []),
  ];
  return [...(lost ?? []), ...moved.map((bound) => `${direction === "sent" ? "tightened" : "loosened"} its ${bound}`)];
}

function changedPresence({ required: was = [] }: Schema, is: Schema, direction: Direction): string[] {
  const { required = [], properties = {} } = is;
  return direction === "sent"
    ? required.filter((name) => !was.includes(name)).map((name) => `${name} became required`)
    : was.filter((name) => name in properties && !required.includes(name)).map((name) => `${name} became optional`);
}
