import manifest from "../package.json" with { type: "json" };

export const version: string = manifest.version;

/** The protocol only grows, so this changes only if that promise ever has to be broken. */
export const protocolVersion = 1;
