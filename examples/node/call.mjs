// Builds the `call` of input.schema.json from a tool's `reading` (see data.schema.json).
// It respells nothing: a value that is not in its one plain spelling already makes the call invalid.

import { fits, isObject } from "./schema.mjs";

const PLAIN = /^(?!.*\.\.)[ -~]+$/;
const UNCHANGED_BY = {
  lower: /^[^A-Z]+$/,
  relpath: /^[\w-][\w.-]*(\/[\w-][\w.-]*)*$/,
  email: /^[a-z0-9._+-]+@([a-z0-9-]+\.)+[a-z]+$/,
};
const RECIPIENT_ARGUMENTS = ["to", "cc", "bcc", "recipient", "recipients"];

export function readCall(tool, reading, argumentsJson, facts) {
  try {
    need(reading, "the policy does not describe this tool");
    const args = parse(argumentsJson);
    need(fits(reading.args ?? true, args), "the arguments do not fit the tool's schema");
    refuseTwins(Object.keys(args), [reading.named ?? [], ...(reading.named_by_policies ?? [])].flat());
    const resources = (reading.templates ?? []).flatMap((template) => fill(template, args));
    need(resources.length > 0 || !reading.templates?.length, "the arguments name no resource");
    const recipients = reading.recipients ? addresses(args) : [];
    need(!(reading.other_args && hasOtherAddress(args)), "this client takes an `@` only where recipients belong");
    return { tool, valid: true, problem: "", args, facts, resources: [...new Set(resources)], recipients };
  } catch (error) {
    // OPA is still asked, so that the denial is its own.
    const problem = error instanceof SyntaxError ? "the arguments are not JSON" : error.message;
    return { tool, valid: false, problem, args: {}, facts, resources: [], recipients: [] };
  }
}

function need(condition, problem) {
  if (!condition) throw new Error(problem);
}

// Refuses what OPA would see differently from the tool.
function parse(text) {
  const args = JSON.parse(text, (name, value) => {
    need(typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER, "a number is too large");
    need(!/\p{Surrogate}/u.test(typeof value === "string" ? `${name} ${value}` : name), "some text is not Unicode");
    return value;
  });
  need(isObject(args), "the arguments are not an object");
  return args;
}

// A tool that ignores letter case would read `Path` where the policy read `path`.
function refuseTwins(names, namedPaths) {
  need(names.every((name) => PLAIN.test(name)), "the name of an argument is not plain ASCII");
  for (const [read, ...deeper] of namedPaths) {
    need(deeper.length === 0 && PLAIN.test(read), "this client reads only top-level arguments with plain names");
    const isTwin = (name) => name !== read && name.toLowerCase() === read.toLowerCase();
    need(!names.some(isTwin), `an argument differs from ${read} only in letter case`);
  }
}

// One resource, or none if all of the template's arguments are absent.
function fill(template, args) {
  const valueOf = ({ path: [name], default: fallback }) => (Object.hasOwn(args, name) ? args[name] : null) ?? fallback;
  const placeholders = template.filter(isObject);
  if (placeholders.length > 0 && placeholders.every((part) => valueOf(part) === undefined)) return [];
  const resource = template.map((part) => (isObject(part) ? spelled(valueOf(part), part.filters) : part)).join("");
  return [spelled(resource, [])];
}

function spelled(value, filters) {
  need(typeof value === "string" || Number.isSafeInteger(value), "a resource needs text or a whole number");
  const text = String(value);
  need(PLAIN.test(text) && filters.every((name) => UNCHANGED_BY[name]?.test(text)), "a value is not plainly spelled");
  return text;
}

function addresses(args) {
  const given = Object.entries(args).filter(([name]) => RECIPIENT_ARGUMENTS.includes(name.toLowerCase()));
  return given.flatMap(([, value]) => value ?? []).map((address) => spelled(address, ["email"]));
}

function hasOtherAddress(args) {
  const others = Object.entries(args).filter(([name]) => !RECIPIENT_ARGUMENTS.includes(name.toLowerCase()));
  return JSON.stringify(others).includes("@");
}
