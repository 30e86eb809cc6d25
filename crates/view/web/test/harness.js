// The real binary and a real browser, for the tests and the benchmark.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const binary = resolve(
  process.env.JETON ?? join(import.meta.dirname, "../../../../target/debug/jeton"),
);

/** Where the binary runs and writes. */
export const folder = mkdtempSync(join(tmpdir(), "jeton-view-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const downloads = join(folder, "downloads");
mkdirSync(downloads);

export const EXAMPLES = join(import.meta.dirname, "../../../../examples");
export const PYTHON = join(EXAMPLES, "python/chang_roberts.py");
export const GOLD = "#f5c211";

/** @param {string} words @param {string[]} more words that may hold spaces */
export function jeton(words, ...more) {
  const run = spawnSync(binary, [...words.split(" "), ...more], { cwd: folder, encoding: "utf8" });
  if (run.error) throw run.error;
  return run;
}

/** Starts `jeton studio`. @param {string[]} words */
export async function studio(...words) {
  const server = spawn(binary, ["studio", ...words], {
    cwd: folder,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [url] = await once(createInterface(server.stdout), "line");
  const ended = once(server, "exit");
  return { url: new URL(url), stop: () => (server.kill() ? ended : undefined) };
}

/**
 * Opens a new studio, and gives the means to drive it.
 * @param {ReturnType<typeof useBrowser>} visit @param {import("node:test").TestContext} t @param {string[]} words
 */
export async function openStudio(visit, t, words) {
  const { url, stop } = await studio(...words);
  t.after(stop);
  const page = await visit(t, url.href);
  await reaches(page, "0 / 0");
  /** @param {string | RegExp} name */
  const button = (name) => page.getByRole("button", { name, exact: true }).first();
  const idle = () => page.locator("[aria-busy=true]").waitFor({ state: "detached" });
  /** Clicks a button and waits for the step that it leads to. @param {string | RegExp} name @param {number} step */
  const press = async (name, step) => {
    await idle();
    await button(name).click();
    await reaches(page, `${step} / ${step}`);
  };
  /** Makes one move for each name. @param {(string | RegExp)[]} names */
  const make = async (...names) => {
    for (const name of names) {
      await idle();
      await press(name, Number.parseInt(await page.innerText("#cursor"), 10) + 1);
    }
  };
  /** @param {string} name @param {string} value */
  const fill = async (name, value) => {
    // Typed, since Firefox reports no change of a value that a script has set.
    await page.locator(`[name=${name}]`).selectText();
    await page.keyboard.type(value);
    await Promise.all([page.waitForResponse(/step/), page.keyboard.press("Enter")]);
    await idle();
  };
  const check = () => idle().then(() => button("Check every schedule from here").click());
  const moves = () => page.locator(".move:enabled").allInnerTexts();
  return { page, stop, button, press, make, fill, check, moves };
}

/** Chromium, or Firefox if TEST_BROWSER is `firefox`. */
export function launch() {
  const isFirefox = process.env.TEST_BROWSER === "firefox";
  const [name, setting] = isFirefox ? ["firefox-esr", "FIREFOX"] : ["chromium", "CHROMIUM"];
  const paths = (process.env.PATH ?? "").split(delimiter).map((path) => join(path, name));
  const executablePath = process.env[setting] ?? paths.find(existsSync);
  if (!executablePath) throw new Error(`put ${name} on the PATH, or its path in ${setting}`);
  const options = { executablePath, downloadsPath: downloads };
  return isFirefox
    ? firefox.launch({ ...options, channel: "moz-firefox" })
    : chromium.launch({ ...options, args: ["--disable-gpu", "--disable-quic"] });
}

/** The address of a page in the folder. @param {string} name */
export const addressOf = (name) => pathToFileURL(join(folder, name)).href;

/**
 * Gives the tests of a file one browser. Each page that they open is closed after its test, which
 * fails if the page threw, or asked for anything but its own address.
 */
export function useBrowser() {
  const launched = launch();
  after(async () => (await launched).close());
  /** @param {import("node:test").TestContext} test @param {string} address */
  return async (test, address) => {
    // A picture that glides to the next step could be read before it has arrived.
    const page = await (await launched).newPage({
      viewport: { width: 1366, height: 800 },
      reducedMotion: "reduce",
    });
    /** @type {unknown[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error));
    page.on("request", (request) => {
      const isOwn =
        request.url() === address ||
        (address.startsWith("http") && request.url().startsWith(`${new URL(address).origin}/`));
      if (!isOwn) faults.push(request.url());
    });
    test.after(async () => {
      await page.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(address);
    // Playwright cannot ask Firefox for reduced motion.
    await page.evaluate(() => {
      const real = matchMedia.bind(window);
      window.matchMedia = (query) => real(query.includes("reduced-motion") ? "all" : query);
    });
    return page;
  };
}

/** Writes the page of a command, and gives its address. @param {string} words @param {string[]} more */
export function pageOf(words, status = 0, ...more) {
  const run = jeton(words, ...more, "--html", "page.html");
  assert.equal(run.status, status, run.stderr);
  return addressOf("page.html");
}

/** @param {Page} page @param {string} name */
export const panel = (page, name) => page.getByRole("region", { name, exact: true }).innerText();

/** Waits until a new size has reached the pictures. @param {Page} page */
export const settles = (page) =>
  page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });

/** Waits until the page is at this step. @param {Page} page @param {string} text */
export const reaches = (page, text) =>
  page.locator("#cursor").getByText(text, { exact: true }).waitFor();

/** The text of the file that a button saves. @param {import("playwright-core").Locator} button */
export async function saved(button) {
  // Playwright misses Firefox's downloads, so the folder is watched instead.
  const before = readdirSync(downloads);
  await button.click();
  for (let tries = 0; tries < 600; tries++) {
    await sleep(50);
    const fresh = readdirSync(downloads).filter((name) => !before.includes(name));
    const isDone = fresh.length === 1 && !/\.(part|crdownload)$|^\./.test(fresh[0]);
    const text = isDone && readFileSync(join(downloads, fresh[0]), "utf8");
    if (text) return text;
  }
  throw new Error("nothing was saved");
}

/** The elements of a picture's SVG, or of its legend. @param {Page} page @param {"Network" | "Space and time"} name */
export async function picture(page, name, ofLegend = false) {
  await settles(page);
  const svg = await saved(page.getByRole("region", { name }).getByRole("button", { name: "SVG" }));
  return page.evaluate(
    ({ svg, ofLegend }) => {
      const parsed = new DOMParser().parseFromString(svg, "image/svg+xml");
      const wanted = (/** @type {Element} */ element) =>
        element.localName !== "g" && Boolean(element.closest("#legend")) === ofLegend;
      return [...parsed.querySelectorAll("*")].filter(wanted).map((element) => ({
        tag: element.localName,
        text: element.localName === "text" ? element.textContent : "",
        fill: element.getAttribute("fill"),
        stroke: element.getAttribute("stroke"),
        isBold: element.hasAttribute("font-weight"),
        size: Number(element.getAttribute("font-size") ?? element.getAttribute("r")),
        points: element.getAttribute("points"),
        line: ["x1", "y1", "x2", "y2"].map((name) => Number(element.getAttribute(name))),
        width: Number(element.getAttribute("width")),
        x: Number(element.getAttribute("x") ?? element.getAttribute("cx")),
        y: Number(element.getAttribute("y") ?? element.getAttribute("cy")),
      }));
    },
    { svg, ofLegend },
  );
}
