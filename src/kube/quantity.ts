const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;
const BINARY = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const NANO = 10n ** 9n;

export interface Quantity {
  nanos: bigint;
  format: "binary" | "decimal" | "exponent";
}

const roundUp = (value: bigint, unit: bigint): bigint => (value + unit - 1n) / unit;

export function parseQuantity(value: unknown): Quantity | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const [, sign, whole = "", fraction = "", binary, decimal, exponent] = SYNTAX.exec(String(value).trim()) ?? [];
  if (whole + fraction === "") return undefined;
  const power = 9 - fraction.length + (decimal ? (DECIMAL.indexOf(decimal) - 3) * 3 : Number(exponent ?? 0));
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY.indexOf(binary ?? ""));
  const nanos = power >= 0 ? digits * 10n ** BigInt(power) : roundUp(digits, 10n ** BigInt(-power));
  return { nanos: sign === "-" ? -nanos : nanos, format: binary ? "binary" : exponent ? "exponent" : "decimal" };
}

/** The spelling that the API server stores: whole digits with the largest suffix that loses nothing. */
export function formatQuantity({ nanos, format }: Quantity): string {
  if (nanos === 0n) return "0";
  const isBinary = format === "binary" && nanos % NANO === 0n && (nanos < 0n ? -nanos : nanos) >= 1024n * NANO;
  const [base, suffixes] = isBinary ? [1024n, BINARY] : [1000n, DECIMAL];
  let digits = isBinary ? nanos / NANO : nanos;
  let index = 0;
  for (; digits % base === 0n && index < suffixes.length - 1; index++) digits /= base;
  return format === "exponent" && index !== 3 ? `${digits}e${(index - 3) * 3}` : `${digits}${suffixes[index]}`;
}

/** Negative, zero or positive; undefined unless both are quantities. */
export function compareQuantities(a: unknown, b: unknown): number | undefined {
  const [left, right] = [parseQuantity(a), parseQuantity(b)];
  return left && right ? Math.sign(Number(left.nanos - right.nanos)) : undefined;
}
