// The real binary and a real Chromium, for the tests and the benchmark.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const binary = resolve(
  process.env.JETON ?? join(import.meta.dirname, "../../../../target/debug/jeton"),
);

/** Where the binary runs and writes. */
export const folder = mkdtempSync(join(tmpdir(), "jeton-view-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const PYTHON = join(import.meta.dirname, "../../../../examples/python/chang_roberts.py");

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
  return { url: new URL(url), stop: () => server.kill() };
}

export function launch() {
  const paths = (process.env.PATH ?? "").split(delimiter).map((path) => join(path, "chromium"));
  const executablePath = process.env.CHROMIUM ?? paths.find(existsSync);
  if (!executablePath) throw new Error("put chromium on the PATH, or its path in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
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
    const page = await (await launched).newPage({ viewport: { width: 1366, height: 800 } });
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
    return page;
  };
}

/** Waits until the page is at this step. @param {Page} page @param {string} text */
export const reaches = (page, text) =>
  page.locator("#cursor").getByText(text, { exact: true }).waitFor();

/** The text of the file that a button saves. @param {import("playwright-core").Locator} button */
export async function saved(button) {
  const [file] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
  return readFileSync(await file.path(), "utf8");
}

/** A picture's SVG, parsed. @param {Page} page @param {"Network" | "Space and time"} name */
export async function picture(page, name) {
  const svg = await saved(page.getByRole("region", { name }).getByRole("button", { name: "SVG" }));
  return page.evaluate((svg) => {
    const parsed = new DOMParser().parseFromString(svg, "image/svg+xml");
    return [...parsed.querySelectorAll("*")].map((element) => ({
      tag: element.localName,
      text: element.localName === "text" ? element.textContent : "",
      fill: element.getAttribute("fill"),
      width: Number(element.getAttribute("width")),
      x: Number(element.getAttribute("x") ?? element.getAttribute("cx")),
      y: Number(element.getAttribute("y") ?? element.getAttribute("cy")),
    }));
  }, svg);
}
