// Numbers as wording.py writes them, so that the panel and the tables agree to the last digit.

function amount(value, unit = "", signed = false) {
  const exact = Math.abs(value);
  const size = exact < 1e9 ? Number(exact.toPrecision(10)) : exact;
  const digits = size < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  const sign = value < 0 ? "−" : signed && value ? "+" : "";
  return `${sign}${size.toLocaleString("en", digits)} ${unit}`.trimEnd();
}

function signedPercent(share) {
  const size = Math.abs(share);
  if (size > 0 && size < 1e-4) return "under 0.01%";
  const steps = size >= 1 ? 1 : size >= 0.01 ? 10 : 100;
  const rounded = Math.floor(size * 100 * steps + 0.5 + 1e-7) / steps;
  return `${amount(Math.sign(share) * rounded, "", true)}%`;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
