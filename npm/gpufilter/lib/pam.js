// Pixels go to and from the program as PAM files, which are a header and the bytes.
'use strict';

/** @param {import('../index.js').Pixels} pixels */
function encodePam({ width, height, data }) {
  if (data.BYTES_PER_ELEMENT !== 1 || data.length !== width * height * 4)
    throw new TypeError(
      `gpufilter: ${width}x${height} RGBA pixels need ${width * height * 4} bytes`,
    );
  const header = `P7\nWIDTH ${width}\nHEIGHT ${height}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n`;
  return Buffer.concat([
    Buffer.from(header),
    Buffer.from(data.buffer, data.byteOffset, data.length),
  ]);
}

/**
 * The top left corner of a diff picture, as RGBA.
 * @param {Buffer} file 8-bit RGB
 * @param {import('../index.js').Size} size
 */
function decodeCorner(file, { width, height }) {
  const start = file.indexOf('ENDHDR\n') + 'ENDHDR\n'.length;
  const stride = 3 * Number(/WIDTH (\d+)/.exec(file.toString('latin1', 0, start))?.[1]);
  const corner = new Uint8Array(width * height * 4).fill(255);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0, from = start + y * stride; x < width; x++, from += 3, to += 4) {
      corner[to] = file[from];
      corner[to + 1] = file[from + 1];
      corner[to + 2] = file[from + 2];
    }
  }
  return corner;
}

module.exports = { encodePam, decodeCorner };
