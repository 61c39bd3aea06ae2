// The system calls of the WebAssembly build, on Node's files. Node's own WASI module prints a
// warning, and cannot take a Windows path or one above the working directory.
'use strict';

const crypto = require('node:crypto');
const fs = require('node:fs');
const tty = require('node:tty');

/** @type {Record<string, number>} */
const ERRNO = {
  EACCES: 2,
  EBADF: 8,
  EBUSY: 10,
  EDQUOT: 19,
  EEXIST: 20,
  EFBIG: 22,
  EINVAL: 28,
  EIO: 29,
  EISDIR: 31,
  ELOOP: 32,
  EMFILE: 33,
  ENAMETOOLONG: 37,
  ENOENT: 44,
  ENOSPC: 51,
  ENOTDIR: 54,
  ENOTEMPTY: 55,
  EPERM: 63,
  EPIPE: 64,
  EROFS: 69,
  ESPIPE: 70,
  EXDEV: 75,
};
const FILE_TYPE = { unknown: 0, terminal: 2, directory: 3, file: 4, link: 7 };
const OPEN = { create: 1, directory: 2, exclusive: 4, truncate: 8 };
const RIGHT = { read: 2n, seek: 4n, tell: 32n, write: 64n, all: (1n << 29n) - 1n };
const FOLLOW_LINKS = 1;
const ANY_DIRECTORY = 3; // what paths are relative to, unless a directory was opened

/**
 * @typedef {object} Descriptor
 * @property {number} [fd] Node's, unless it is a directory
 * @property {number} [position] in a regular file
 * @property {number} [copies] how many closes it outlasts
 * @property {string} [path] of a directory
 * @property {fs.Dirent[]} [entries] of a directory, once it is read
 */

/** @param {string} code */
function systemError(code) {
  return Object.assign(new Error(code), { code });
}

/** @param {fs.Dirent | fs.BigIntStats} entry */
function typeOf(entry) {
  if (entry.isFile()) return FILE_TYPE.file;
  if (entry.isDirectory()) return FILE_TYPE.directory;
  return entry.isSymbolicLink() ? FILE_TYPE.link : FILE_TYPE.unknown;
}

/**
 * Another process may have left a shared pipe non-blocking.
 * @param {() => number} transfer
 */
function whenReady(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      const { code } = /** @type {NodeJS.ErrnoException} */ (error);
      if (code === 'EOF') return 0; // a pipe's end, on Windows
      if (code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

/** One run's memory and descriptors. */
class Process {
  /**
   * @param {string[]} args
   * @param {string[]} environment
   * @param {Buffer[][]} [captured] takes what is written to descriptors 1 and 2, by number
   */
  constructor(args, environment, captured) {
    this.args = args;
    this.environment = environment;
    this.captured = captured;
    this.memory = new WebAssembly.Memory({ initial: 0 }); // until the instance has its own
    /** @type {(Descriptor | undefined)[]} */
    this.descriptors = [{ fd: 0 }, { fd: 1 }, { fd: 2 }, { path: '' }];
  }

  /**
   * Addresses above 2 GiB arrive negative.
   * @param {number} address
   * @param {number} size
   */
  bytes(address, size) {
    return Buffer.from(this.memory.buffer, address >>> 0, size >>> 0);
  }

  /**
   * @param {number} address
   * @param {number} value
   */
  store(address, value) {
    this.bytes(address, 4).writeUInt32LE(value);
  }

  /** @param {number} address of a string that a NUL ends */
  text(address) {
    const rest = new Uint8Array(this.memory.buffer, address >>> 0);
    return this.bytes(address, rest.indexOf(0)).toString();
  }

  /** @param {number} number */
  descriptor(number) {
    const found = this.descriptors[number];
    if (!found) throw systemError('EBADF');
    return found;
  }

  /** @param {number} number */
  fd(number) {
    const { fd } = this.descriptor(number);
    if (fd === undefined) throw systemError('EISDIR');
    return fd;
  }

  /**
   * @param {number} directory
   * @param {number} address
   * @param {number} size
   */
  path(directory, address, size) {
    const name = this.bytes(address, size).toString();
    return directory === ANY_DIRECTORY ? name : `${this.descriptor(directory).path}/${name}`;
  }

  /**
   * @param {number} address of pairs of an address and a size
   * @param {number} count
   */
  vectors(address, count) {
    const list = this.bytes(address, 8 * count);
    return Array.from({ length: count }, (_, i) =>
      this.bytes(list.readUInt32LE(8 * i), list.readUInt32LE(8 * i + 4)),
    );
  }

  /** @param {number} number */
  close(number) {
    const file = this.descriptor(number);
    if (number <= ANY_DIRECTORY) return;
    this.descriptors[number] = undefined;
    if (file.fd !== undefined) fs.closeSync(file.fd);
  }

  closeAll() {
    this.descriptors.forEach((open, number) => open && this.close(number));
  }
}

/** @typedef {Record<string, (...args: number[]) => void>} Calls */

/**
 * @param {Process} p
 * @returns {Calls}
 */
function processCalls(p) {
  /** @type {(list: string[]) => Calls[string]} */
  const sizes = (list) => (count, size) => {
    p.store(count, list.length);
    p.store(size, Buffer.byteLength(list.join('')) + list.length);
  };
  /** @type {(list: string[]) => Calls[string]} */
  const strings = (list) => (pointers, address) => {
    list.forEach((text, i) => {
      const bytes = Buffer.from(`${text}\0`);
      p.store(pointers + 4 * i, address);
      address += bytes.copy(p.bytes(address, bytes.length));
    });
  };
  return {
    args_sizes_get: sizes(p.args),
    args_get: strings(p.args),
    environ_sizes_get: sizes(p.environment),
    environ_get: strings(p.environment),
    clock_time_get(clock, _precision, result) {
      const now = clock === 0 ? BigInt(Date.now()) * 1000000n : process.hrtime.bigint();
      p.bytes(result, 8).writeBigUInt64LE(now);
    },
    random_get: (address, size) => crypto.randomBytes(size).copy(p.bytes(address, size)),
    proc_exit(status) {
      throw Object.assign(new Error('exit'), { status });
    },
  };
}

/**
 * @param {Buffer} to
 * @param {fs.BigIntStats} stats
 */
function storeStats(to, stats) {
  const { dev, ino, nlink, size, atimeNs, mtimeNs, ctimeNs } = stats;
  [dev, ino, BigInt(typeOf(stats)), nlink, size, atimeNs, mtimeNs, ctimeNs].forEach((value, i) =>
    to.writeBigUInt64LE(BigInt.asUintN(64, value), 8 * i),
  );
}

/**
 * Standard streams count as pipes, since Node cannot tell where in a file they are.
 * @param {Process} p
 * @returns {Calls}
 */
function fileCalls(p) {
  /** @type {(number: number, parts: Buffer[], position?: number) => number} */
  const read = (number, parts, position) => {
    const to = parts.find((part) => part.length > 0);
    return to ? whenReady(() => fs.readSync(p.fd(number), to, 0, to.length, position ?? null)) : 0;
  };
  /** @type {(file: Descriptor, size: number, result: number) => void} */
  const advance = (file, size, result) => {
    if (file.position !== undefined) file.position += size;
    p.store(result, size);
  };
  return {
    fd_close(number) {
      const file = p.descriptor(number);
      if (file.copies) file.copies--;
      else p.close(number);
    },
    fd_sync: (number) => fs.fsyncSync(p.fd(number)),
    fd_datasync: (number) => fs.fdatasyncSync(p.fd(number)),
    fd_read(number, vectors, count, result) {
      const file = p.descriptor(number);
      advance(file, read(number, p.vectors(vectors, count), file.position), result);
    },
    fd_pread(number, vectors, count, position, result) {
      p.store(result, read(number, p.vectors(vectors, count), position));
    },
    fd_write(number, vectors, count, result) {
      const data = Buffer.concat(p.vectors(vectors, count));
      const captured = p.captured?.[number];
      const file = p.descriptor(number);
      captured?.push(data);
      for (let done = 0; !captured && done < data.length;) {
        const at = file.position === undefined ? null : file.position + done;
        done += whenReady(() => fs.writeSync(p.fd(number), data, done, data.length - done, at));
      }
      advance(file, data.length, result);
    },
    fd_seek(number, offset, whence, result) {
      const file = p.descriptor(number);
      if (file.position === undefined) throw systemError('ESPIPE');
      file.position = offset + [0, file.position, fs.fstatSync(p.fd(number)).size][whence];
      p.bytes(result, 8).writeBigUInt64LE(BigInt(file.position));
    },
    fd_tell(number, result) {
      this.fd_seek(number, 0, 1, result);
    },
    fd_filestat_get(number, result) {
      const { fd, path } = p.descriptor(number);
      const to = p.bytes(result, 64).fill(0);
      if (path) storeStats(to, fs.statSync(path, { bigint: true }));
      else if (fd !== undefined && fd > 2) storeStats(to, fs.fstatSync(fd, { bigint: true }));
    },
    fd_fdstat_get(number, result) {
      const terminal = !p.captured && number < ANY_DIRECTORY && tty.isatty(number);
      const to = p.bytes(result, 24).fill(0);
      to[0] = terminal ? FILE_TYPE.terminal : FILE_TYPE.unknown;
      to.writeBigUInt64LE(terminal ? RIGHT.all - RIGHT.seek - RIGHT.tell : RIGHT.all, 8);
      to.writeBigUInt64LE(RIGHT.all, 16);
    },
    fd_prestat_get() {
      throw systemError('EBADF'); // paths are passed whole, so no directory is opened beforehand
    },
  };
}

/**
 * @param {string} path
 * @param {number} how
 * @param {bigint} rights
 * @returns {Descriptor}
 */
function open(path, how, rights) {
  if (how & OPEN.directory) {
    if (rights & RIGHT.write) throw systemError('EISDIR');
    if (!fs.statSync(path).isDirectory()) throw systemError('ENOTDIR');
    return { path };
  }
  const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC } = fs.constants;
  const access = !(rights & RIGHT.write) ? O_RDONLY : rights & RIGHT.read ? O_RDWR : O_WRONLY;
  const fd = fs.openSync(
    path,
    access |
      (how & OPEN.create ? O_CREAT : 0) |
      (how & OPEN.exclusive ? O_EXCL : 0) |
      (how & OPEN.truncate ? O_TRUNC : 0),
  );
  return { fd, position: fs.fstatSync(fd).isFile() ? 0 : undefined };
}

/**
 * @param {fs.Dirent} entry
 * @param {number} index
 */
function directoryRecord(entry, index) {
  const name = Buffer.from(entry.name);
  const header = Buffer.alloc(24);
  header.writeUInt32LE(index + 1, 0); // where the next entry is
  header.writeUInt32LE(1, 8); // any inode but 0, which the C library would look up
  header.writeUInt32LE(name.length, 16);
  header[20] = typeOf(entry);
  return Buffer.concat([header, name]);
}

/**
 * @param {Process} p
 * @returns {Calls}
 */
function pathCalls(p) {
  return {
    path_open(directory, _lookup, path, size, how, rights, _inherited, _flags, result) {
      const opened = open(p.path(directory, path, size), how, BigInt(rights));
      p.store(result, p.descriptors.push(opened) - 1);
    },
    path_filestat_get(directory, lookup, path, size, result) {
      const stat = lookup & FOLLOW_LINKS ? fs.statSync : fs.lstatSync;
      storeStats(p.bytes(result, 64), stat(p.path(directory, path, size), { bigint: true }));
    },
    path_create_directory: (directory, path, size) => fs.mkdirSync(p.path(directory, path, size)),
    path_remove_directory: (directory, path, size) => fs.rmdirSync(p.path(directory, path, size)),
    path_unlink_file: (directory, path, size) => fs.unlinkSync(p.path(directory, path, size)),
    path_rename(directory, path, size, newDirectory, newPath, newSize) {
      fs.renameSync(p.path(directory, path, size), p.path(newDirectory, newPath, newSize));
    },
    fd_readdir(number, address, size, first, result) {
      const directory = p.descriptor(number);
      const entries = (directory.entries ??= fs.readdirSync(directory.path ?? '', {
        withFileTypes: true,
      }));
      let used = 0;
      for (let i = first; i < entries.length && used < size; i++)
        used += directoryRecord(entries[i], i).copy(p.bytes(address, size), used);
      p.store(result, used);
    },
  };
}

/**
 * What WASI lacks.
 * @param {Process} p
 * @returns {Calls}
 */
function nodeCalls(p) {
  return {
    retain(number) {
      const file = p.descriptor(number);
      file.copies = (file.copies ?? 0) + 1;
    },
    real_path(path, result, size) {
      const real = fs.realpathSync.native(p.text(path));
      const text = `${process.platform === 'win32' ? real.replaceAll('\\', '/') : real}\0`;
      if (Buffer.byteLength(text) > size) throw systemError('ENAMETOOLONG');
      p.bytes(result, size).write(text);
    },
    inherit_mode(number, path) {
      const { mode } = fs.statSync(p.text(path));
      if (!(mode & 0o222)) throw systemError('EACCES');
      fs.accessSync(p.text(path), fs.constants.W_OK);
      fs.fchmodSync(p.fd(number), mode & 0o777);
    },
  };
}

/** @param {Process} p */
function allCalls(p) {
  return { ...processCalls(p), ...fileCalls(p), ...pathCalls(p), ...nodeCalls(p) };
}

/**
 * Gives each of the module's imports a function that returns 0 or an errno.
 * @param {WebAssembly.Module} module
 * @param {Process} p
 */
function importsFor(module, p) {
  const calls = allCalls(p);
  /** @type {Record<string, Record<string, Function>>} */
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    (imports[from] ??= {})[name] = (/** @type {(number | bigint)[]} */ ...args) => {
      if (!calls[name]) throw new Error(`this needs ${name}(), which the WebAssembly build lacks`);
      try {
        calls[name](...args.map(Number));
        return 0;
      } catch (error) {
        const { code } = /** @type {NodeJS.ErrnoException} */ (error);
        if (!code?.match(/^E[A-Z]+$/)) throw error;
        return ERRNO[code] ?? ERRNO.EIO;
      }
    };
  }
  return imports;
}

module.exports = { Process, allCalls, importsFor };
