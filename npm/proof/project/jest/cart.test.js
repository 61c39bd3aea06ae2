// SCREENSHOT is the file to check.
const fs = require('node:fs');

const screenshot = fs.readFileSync(process.env.SCREENSHOT);
jest.retryTimes(1);

describe('cart', () => {
  test('looks right', () => {
    expect(screenshot).toMatchScreen();
    expect(new Uint8Array(screenshot)).toMatchScreen();
  });

  test('looks/right', () => expect(screenshot).toMatchScreen());

  test('with a limit', () => expect(screenshot).toMatchScreen('lax', { maxDiffRatio: 0.5 }));
});
