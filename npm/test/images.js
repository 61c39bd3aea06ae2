// Seeded pictures, and a PNG writer that owes nothing to the code under test.
'use strict';

const zlib = require('node:zlib');

/** Gives whole numbers below its argument. */
function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

function words(...values) {
  const bytes = Buffer.alloc(4 * values.length);
  values.forEach((value, i) => bytes.writeUInt32BE(value >>> 0, 4 * i));
  return bytes;
}

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), Buffer.from(data)]);
  return Buffer.concat([words(body.length - 4), body, words(zlib.crc32(body))]);
}

const CHANNELS = { 0: 1, 2: 3, 3: 1, 4: 2, 6: 4 };
const WHOLE = [[0, 0, 1, 1]];
const ADAM7 = [
  [0, 0, 8, 8],
  [4, 0, 8, 8],
  [0, 4, 4, 8],
  [2, 0, 4, 4],
  [0, 2, 2, 4],
  [1, 0, 2, 2],
  [0, 1, 1, 2],
];

function packRow(samples, bits) {
  const row = Buffer.alloc(1 + Math.ceil((samples.length * bits) / 8));
  samples.forEach((sample, i) => {
    if (bits === 16) row.writeUInt16BE(sample * 257 - (sample & 7), 1 + 2 * i);
    else row[1 + ((i * bits) >> 3)] |= (sample >> (8 - bits)) << (8 - bits - ((i * bits) & 7));
  });
  return row;
}

/** Grey and indices come from red. `chunks` go before the pixels. */
function png(
  { width, height, data },
  { type = 6, bits = 8, interlaced = false, chunks = [] } = {},
) {
  const picked = type === 4 ? [0, 3] : [0, 1, 2, 3].slice(0, CHANNELS[type]);
  const rows = [];
  for (const [left, top, across, down] of interlaced ? ADAM7 : WHOLE) {
    for (let y = top; y < height && left < width; y += down) {
      const samples = [];
      for (let x = left; x < width; x += across)
        for (const c of picked) samples.push(data[4 * (y * width + x) + c]);
      rows.push(packRow(samples, bits));
    }
  }
  const palette = Array.from({ length: 3 << Math.min(bits, 8) }, (_, i) => (i * 83) & 255);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', [...words(width, height), bits, type, 0, 0, Number(interlaced)]),
    ...chunks.filter((c) => !c.includes('tRNS')),
    ...(type === 3 ? [chunk('PLTE', palette)] : []),
    ...chunks.filter((c) => c.includes('tRNS')),
    chunk('IDAT', zlib.deflateSync(Buffer.concat(rows))),
    chunk('IEND', []),
  ]);
}

const PRIMARIES = {
  p3: [
    [0.5151, 0.2412, -0.0011],
    [0.292, 0.6922, 0.0419],
    [0.1571, 0.0666, 0.7841],
  ],
  srgb: [
    [0.4361, 0.2225, 0.0139],
    [0.3851, 0.7169, 0.0971],
    [0.1431, 0.0606, 0.7141],
  ],
};

/** An iCCP chunk with a matrix profile, as macOS puts in its screenshots. */
function profile(name) {
  const fixed = (values) => words(...values.map((value) => Math.round(value * 65536)));
  const tag = (type, ...parts) => Buffer.concat([Buffer.from(type), words(0), ...parts]);
  const white = fixed([0.9642, 1, 0.8249]);
  const curve = tag(
    'para',
    words(3 << 16),
    fixed([2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045]),
  );
  const tags = [
    ['wtpt', tag('XYZ ', white)],
    ...[...'rgb'].flatMap((colour, i) => [
      [`${colour}XYZ`, tag('XYZ ', fixed(PRIMARIES[name][i]))],
      [`${colour}TRC`, curve],
    ]),
  ];
  let size = 132 + 12 * tags.length;
  const table = tags.map(([key, data]) =>
    Buffer.concat([Buffer.from(key), words((size += data.length) - data.length, data.length)]),
  );
  const header = Buffer.alloc(128);
  words(size, 0, 0x04000000).copy(header);
  header.write('mntrRGB XYZ ', 12);
  header.write('acspAPPL', 36);
  white.copy(header, 68);
  const icc = Buffer.concat([
    header,
    words(tags.length),
    ...table,
    ...tags.map(([, data]) => data),
  ]);
  return chunk('iCCP', [...Buffer.from('ICC Profile\0\0'), ...zlib.deflateSync(icc)]);
}

function blank(width, height) {
  return { width, height, data: Buffer.alloc(width * height * 4, 255) };
}

/** Returns a copy with a rectangle of that RGBA colour. */
function painted(image, { x, y, width, height }, colour = [0, 0, 0, 255]) {
  const data = Buffer.from(image.data);
  for (let row = y; row < Math.min(y + height, image.height); row++)
    for (let column = x; column < Math.min(x + width, image.width); column++)
      data.set(colour, 4 * (row * image.width + column));
  return { ...image, data };
}

/** Boxes and strokes. In the second picture some have moved, faded or gone, and its size may differ. */
function scenes(random, side = 96) {
  const [width, height] = [1 + random(side), 1 + random(side)];
  const pair = [
    blank(width, height),
    random(5) ? blank(width, height) : blank(width + random(3), height + random(3)),
  ];
  const pushed = random(4) ? 0 : random(12);
  for (let count = random(40); count > 0; count--) {
    const box = {
      x: random(width),
      y: random(height),
      width: 1 + random(random(2) ? 3 : 40),
      height: 1 + random(12),
    };
    const colour = [random(256), random(256), random(256), random(6) ? 255 : random(256)];
    const fate = random(12);
    pair[0] = painted(pair[0], box, colour);
    const moved = { ...box, x: box.x + (fate === 1 ? 1 + random(2) : 0), y: box.y + pushed };
    if (fate > 0)
      pair[1] = painted(
        pair[1],
        moved,
        fate === 2 ? colour.map((c) => Math.min(c + random(30), 255)) : colour,
      );
  }
  return pair;
}

/** Any of PNG's kinds, with any way of stating colours. */
function randomEncoding(random) {
  const choose = (list) => list[random(list.length)];
  const [type, bits] = choose([
    [0, 1],
    [0, 2],
    [0, 4],
    [0, 8],
    [0, 16],
    [2, 8],
    [2, 8],
    [2, 16],
    [3, 1],
    [3, 4],
    [3, 8],
    [4, 8],
    [4, 16],
    [6, 8],
    [6, 8],
    [6, 16],
  ]);
  const key = { 0: [0, 1], 2: [0, 255, 0, 255, 0, 255], 3: [0, 128] }[type];
  const colour = choose([
    [],
    [],
    [profile('p3')],
    [profile('srgb')],
    [chunk('sRGB', [0])],
    [chunk('gAMA', words(55556))],
    [chunk('cICP', [12, 13, 0, 1])],
  ]);
  return {
    type,
    bits,
    interlaced: !random(4),
    chunks: [...colour, ...(key && !random(3) ? [chunk('tRNS', key)] : [])],
  };
}

module.exports = { blank, painted, png, profile, randomEncoding, scenes, seeded };
