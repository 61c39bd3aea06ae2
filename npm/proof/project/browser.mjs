// CHROMIUM is the browser's path.
export const launchOptions = { executablePath: process.env.CHROMIUM, args: ['--disable-quic'] };
