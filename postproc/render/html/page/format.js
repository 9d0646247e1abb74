// Values as people read them, rounded as in the text report.

export const UNKNOWN = "–";

const WHOLE = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

// As printf does, and toFixed does not, an exact tie goes to the even digit.
function fixed(value, digits) {
  const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  const step = 2 / 10 ** digits;
  return (isTie ? Math.round(value / step) * step : value).toFixed(digits);
}

function withSeparators(value) {
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toPrecision(3);
  return WHOLE.format(Number(fixed(value, 0)) || 0);
}

function threeDigits(value) {
  const size = Math.abs(value);
  if (size >= 99.95) return withSeparators(value);
  if (size > 0 && size < 0.0995) return String(Number(value.toPrecision(2)));
  return fixed(value, size >= 9.995 ? 1 : 2);
}

function showSeconds(value) {
  const size = Math.abs(value);
  if (size < 0.5e-9) return "0 s";
  if (size >= 0.9995) return `${threeDigits(value)} s`;
  if (size >= 0.9995e-3) return `${threeDigits(value * 1e3)} ms`;
  return size >= 0.9995e-6 ? `${threeDigits(value * 1e6)} µs` : `${fixed(value * 1e9, 0)} ns`;
}

function showBytes(value) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  for (; Math.abs(value) >= 1024 && units.length > 1; units.shift()) value /= 1024;
  const whole = units[0] === "B" || Number.isInteger(value);
  return `${whole ? fixed(value, 0) : threeDigits(value)} ${units[0]}`;
}

const SHOW_BY_KIND = {
  flag: (value) => (value ? "yes" : "no"),
  count: withSeparators,
  bytes: showBytes,
  number: threeDigits,
  seconds: showSeconds,
  share: (value) => `${fixed(100 * value, 1)}%`,
  efficiency: (value) => fixed(value, 2),
  speedup: (value) => `${threeDigits(value)}×`,
};

export function show(kind, value) {
  return value == null ? UNKNOWN : (SHOW_BY_KIND[kind] || String)(value);
}

export function showCell(column, value) {
  const one = (item) => (column.signed && item > 0 ? "+" : "") + show(column.kind, item);
  if (value == null) return UNKNOWN;
  if (column.fine) return fixed(Math.floor(1000 * value + 1e-6) / 1000, 3);
  if (column.list) return value.map(one).join(", ");
  if (column.map) {
    return Object.entries(value).map(([name, item]) => `${name}: ${one(item)}`).join(", ");
  }
  return one(value);
}

export function showFigure(column, value) {
  return (column.estimate && value != null ? "~" : "") + showCell(column, value);
}

export function counted(count, noun) {
  return `${withSeparators(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function capitalised(key) {
  return key.charAt(0).toUpperCase() + key.slice(1).replace(/[-_]/g, " ");
}

// The shortest end of a path that none of the other paths has: "cg.c" or "mesh/util.c".
export function shortFile(path, paths) {
  const parts = path.split("/");
  const isShared = (end) => paths.some((other) => other !== path && other.endsWith(`/${end}`));
  return parts.map((_, i) => parts.slice(-1 - i).join("/")).find((end) => !isShared(end)) || path;
}

export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
