// The reverse of the packing in packing.py.

async function inflate(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function words(planes) {
  const n = planes.length / 4;
  const values = new Int32Array(n);
  for (let i = 0, sum = 0; i < n; i++) {
    const step =
      planes[i] | (planes[n + i] << 8) | (planes[2 * n + i] << 16) | (planes[3 * n + i] << 24);
    values[i] = sum = (sum + step) | 0;
  }
  return values;
}

// All the low words come first, and then all the high ones.
function doubles(halves) {
  const n = halves.length / 2;
  const paired = new Int32Array(2 * n);
  for (let i = 0; i < n; i++) {
    paired[2 * i] = halves[i];
    paired[2 * i + 1] = halves[n + i];
  }
  return new Float64Array(paired.buffer);
}

async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if ("ints" in value) return words(await inflate(value.ints));
  if ("floats" in value) return doubles(words(await inflate(value.floats)));
  if ("texts" in value) return JSON.parse(new TextDecoder().decode(await inflate(value.texts)));
  await Promise.all(Object.keys(value).map(async (key) => (value[key] = await unpack(value[key]))));
  return value;
}

