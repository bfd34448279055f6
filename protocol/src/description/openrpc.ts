import { errorKinds } from "../errors.ts";
import { limits } from "../limits.ts";
import { Count, Time } from "../schema/common.ts";
import { events, type MethodSchema, methods, notifications } from "../schema/index.ts";
import { protocolVersion, version } from "../version.ts";

/** The part of JSON Schema that the protocol uses. */
export interface Schema {
  $ref?: string;
  title?: string;
  description?: string;
  type?: string;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  patternProperties?: Record<string, Schema>;
  required?: string[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
}

export interface MethodDescription {
  name: string;
  description: string;
  paramStructure: "by-name";
  params: { name: string; required: boolean; schema: Schema }[];
  result: { name: string; schema: Schema };
}

/** An OpenRPC document. What OpenRPC has no place for is under `x-` keys. */
export interface Description {
  openrpc: string;
  info: { title: string; version: string; license: { name: string } };
  methods: MethodDescription[];
  components: { schemas: Record<string, Schema> };
  "x-protocol-version": number;
  "x-events": Record<string, Schema>;
  "x-notifications": Record<string, Schema>;
  "x-error-codes": Record<string, string>;
  "x-limits": Record<string, number>;
}

const referencePrefix = "#/components/schemas/";

export function describeProtocol(): Description {
  const named: Record<string, Schema> = {};
  const plain = (schema: object): Schema => withReferences(schema, named);
  return {
    openrpc: "1.3.2",
    info: { title: "agentd", version, license: { name: "MIT" } },
    "x-protocol-version": protocolVersion,
    methods: Object.entries(methods).map(([name, method]) => describeMethod(name, method, plain)),
    "x-events": mapValues(events, (body, type) => withEnvelope(type, plain(body))),
    "x-notifications": mapValues(notifications, plain),
    "x-error-codes": errorKinds,
    "x-limits": limits,
    components: { schemas: Object.fromEntries(Object.entries(named).sort(([a], [b]) => (a < b ? -1 : 1))) },
  };
}

export function referencedName(schema: Schema): string | undefined {
  return schema.$ref?.slice(referencePrefix.length);
}

/** OpenRPC lists params one by one; this puts them back into the object that travels. */
export function paramsOf({ params }: MethodDescription): Schema {
  return {
    type: "object",
    properties: Object.fromEntries(params.map(({ name, schema }) => [name, schema])),
    required: params.filter(({ required }) => required).map(({ name }) => name),
  };
}

function describeMethod(name: string, method: MethodSchema, plain: (schema: object) => Schema): MethodDescription {
  const { properties = {}, required = [] } = plain(method.params);
  return {
    name,
    description: method.description,
    paramStructure: "by-name",
    params: Object.entries(properties).map(([name, schema]) => ({ name, required: required.includes(name), schema })),
    result: { name: "result", schema: plain(method.result) },
  };
}

function withEnvelope(type: string, body: Schema): Schema {
  return {
    ...body,
    required: ["seq", "at", "type", ...(body.required ?? [])],
    properties: { seq: Count(), at: Time, type: { const: type }, ...body.properties },
  };
}

/** A copy as plain JSON, in which each schema with a title has moved to `named`. */
function withReferences(schema: object, named: Record<string, Schema>): Schema {
  return JSON.parse(JSON.stringify(schema), (_, value: Schema | null) => {
    if (typeof value?.title !== "string") return value;
    named[value.title] ??= value;
    return { $ref: referencePrefix + value.title };
  });
}

function mapValues(table: Record<string, object>, map: (value: object, key: string) => Schema): Record<string, Schema> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [key, map(value, key)]));
}
