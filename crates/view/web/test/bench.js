// Times the page of a run, and prints one JSON object. Takes the most steps, then the words of `jeton run`.

import { statSync } from "node:fs";
import { join } from "node:path";
import { addressOf, folder, jeton, launch } from "./harness.js";

const [most, ...words] = process.argv.slice(2);
const recorded = jeton(`run --max-events ${most} --trace run.jsonl`, ...words);
if (recorded.status !== 0 && recorded.status !== 3) throw new Error(recorded.stderr);
const started = performance.now();
const written = jeton(`view run.jsonl --window ..${most} --html page.html`);
if (written.status !== 0) throw new Error(written.stderr);
const writeSeconds = (performance.now() - started) / 1000;

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
// For its first second or so, a new Chromium keeps a core busy with its own interface.
await page.waitForTimeout(2000);
await page.goto(addressOf("page.html"));
const timings = await page.evaluate(async () => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const canvases = () => [...document.querySelectorAll("canvas")];
  // A new canvas is 300 wide and black. Reading a pixel back makes the browser finish drawing.
  const drawn = () =>
    canvases().every(
      (canvas) => canvas.width !== 300 && canvas.getContext("2d")?.getImageData(0, 0, 1, 1).data[0],
    );
  while (canvases().length < 2 || !drawn()) await frame();
  await frame();
  const openSeconds = performance.now() / 1000;
  // Not the body's text, which holds the whole recording and takes longer to read than a step.
  const text = () => document.getElementById("page")?.textContent;
  /** @param {string} key */
  const press = async (key) => {
    const [before, shown] = [performance.now(), text()];
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await frame();
    drawn();
    if (text() === shown) throw new Error(`${key} changed nothing`);
    return performance.now() - before;
  };
  const steps = [];
  for (let tenth = 0; tenth < 9; tenth++) {
    await press("PageDown");
    await press("c");
    for (let step = 0; step < 12; step++)
      steps.push(await press(step < 8 ? "ArrowRight" : "ArrowLeft"));
  }
  steps.sort((a, b) => a - b);
  const share = (/** @type {number[]} */ sorted, /** @type {number} */ part) =>
    sorted[Math.floor(part * (sorted.length - 1))];
  return {
    steps: Number(document.querySelector("[type=range]")?.getAttribute("max")),
    open_seconds: openSeconds,
    median_step_ms: share(steps, 0.5),
    slowest_step_ms: share(steps, 1),
  };
});
await browser.close();
const megabytes = statSync(join(folder, "page.html")).size / 1e6;
console.log(JSON.stringify({ write_seconds: writeSeconds, megabytes, ...timings }));
