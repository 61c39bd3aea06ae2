/** Rows of 8-bit RGBA with no padding, as in a canvas's ImageData. */
export interface Pixels {
  width: number;
  height: number;
  data: Uint8Array | Uint8ClampedArray;
}

/** A file's path or URL, a file's bytes, or pixels. */
export type Image = string | URL | Uint8Array | Pixels;

export interface Size {
  width: number;
  height: number;
}

export interface Area extends Size {
  x: number;
  y: number;
}

/** Those of `gpufilter diff`. Without a limit, one differing pixel fails the pair. */
export interface Options {
  /** `screen` by default, which names the newest of its kind. A numbered one never changes. */
  metric?: 'screen' | `screen${number}` | 'yiq' | 'exact';
  /** For `exact`: how many 8-bit levels a channel may be off. */
  tolerance?: number;
  /** For `yiq`: pixelmatch's threshold. */
  threshold?: number;
  /** For `yiq`: count antialiased pixels too. */
  includeAntialiasing?: boolean;
  /** Pass with up to this many differing pixels. */
  maxDiffPixels?: number;
  /** Pass with up to this share of differing pixels, from 0 to 1. */
  maxDiffRatio?: number;
  /** Playwright's name for `maxDiffRatio`. */
  maxDiffPixelRatio?: number;
  /** Judge the overlap if widths and heights differ by up to this many pixels. */
  maxSizeDiff?: number;
  /** Judge by PSNR, in dB, instead of counting pixels. */
  minPsnr?: number;
  /** Judge by SSIM instead of counting pixels. */
  minSsim?: number;
  /** Measure SSIM too. */
  ssim?: boolean;
  /** Areas to leave out, also as `'WxH+X+Y'`. Fractions are rounded outward. */
  ignore?: readonly (Area | string)[];
  /** Leave out where this image is neither black nor transparent. */
  maskImage?: Image;
  /** Convert both images to sRGB first. */
  srgb?: boolean;
}

export interface CompareOptions extends Options {
  /** Draw `diffImage` if the pair fails. */
  diffImage?: boolean;
}

/** What `gpufilter diff --json` prints. */
export interface Comparison {
  /** The verdict. */
  same: boolean;
  /** The metric's lasting name, such as `screen2`. */
  metric: string;
  a: Size;
  b: Size;
  /** The sizes differ within `maxSizeDiff`. */
  overlapOnly?: true;
  comparedPixels: number;
  diffPixels: number;
  /** Those excused as antialiasing or noise. */
  excusedPixels: number;
  /** The largest difference in a channel, in 8-bit levels. */
  maxDelta: number;
  /** In dB; Infinity for equal images. */
  psnr: number;
  ssim?: number;
  /** Boxes around the differing pixels, from the top down. */
  regions: Area[];
  /** `count` of A's lines, starting at `from`, lie `by` further down or right in B. */
  moves: { lines: 'rows' | 'columns'; from: number; count: number; by: number }[];
  /** Only if either file has several. */
  frames?: {
    a: number;
    b: number;
    shown: number;
    differing: number;
    list: { from: number; count: number }[];
  };
  /** Only if a band beyond the picture differs. */
  bands?: { differing: number; list: { name: string; in: 'a' | 'b' | 'both' }[] };
  /** A PNG file, if it was asked for and the pair fails. */
  diffImage?: Buffer;
}

/** `a` is the baseline. It rejects if an image cannot be read or an option is wrong. */
export function compare(a: Image, b: Image, options?: CompareOptions): Promise<Comparison>;

export function compareSync(a: Image, b: Image, options?: CompareOptions): Comparison;

/** The path of the native program that comparisons run, or null if they use WebAssembly. */
export function nativeProgram(): string | null;
