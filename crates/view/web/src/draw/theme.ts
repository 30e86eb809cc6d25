// The pictures' colours. The hues are Okabe and Ito's, which the colour-blind can tell apart.

import { isToken, type Run } from "../model/run";
import type { Standing } from "../model/standing";
import type { Scene } from "./scene";

export interface Theme {
  name: "light" | "dark";
  paper: string;
  ink: string;
  muted: string;
  link: string;
  /** For the first class of nodes, which is the one that they start in. */
  blank: string;
  past: string;
  future: string;
  danger: string;
  kinds: string[];
}

export const GOLD = "#f5c211";
/** For text on a node or on gold. */
export const BLACK = "#14181f";
const FILLS = ["#56b4e9", "#e8743b", "#2fbf96", "#cc79a7", "#a9a0f0", "#b5c95a", "#b08968"];
/** The classes that everyone is looking for. */
const PRIZED = /^(leader|inside|in critical section)$/i;

export const LIGHT: Theme = {
  name: "light",
  paper: "#ffffff",
  ink: BLACK,
  muted: "#566070",
  link: "#aab2bf",
  blank: "#e9ecf1",
  past: "#0072b2",
  future: "#c25400",
  danger: "#b3261e",
  kinds: ["#0072b2", "#c25400", "#00795a", "#a8487f", "#4b3fa8", "#6b6200", "#566070"],
};

export const DARK: Theme = {
  name: "dark",
  paper: "#171b22",
  ink: "#eef1f6",
  muted: "#a3adbd",
  link: "#525c6c",
  blank: "#c3c9d4",
  past: "#56b4e9",
  future: "#f0a02e",
  danger: "#ff8a80",
  kinds: ["#56b4e9", "#f0a02e", "#3ecfa5", "#e59cc5", "#b3aaf7", "#f0e442", "#c3c9d4"],
};

/** The colour of the class `name`, one of `classes`. */
export function classColour(theme: Theme, classes: string[], name: string): string {
  if (PRIZED.test(name)) return GOLD;
  const index = classes.filter((other) => !PRIZED.test(other)).indexOf(name);
  return index === 0 ? theme.blank : FILLS[(index - 1) % FILLS.length];
}

export function nodeColour({ theme, colouring }: Scene, standing: Standing): string {
  return classColour(theme, colouring.classes, colouring.classOf(standing));
}

export function kindColour(theme: Theme, run: Run, kind: string): string {
  if (isToken(kind)) return theme.name === "dark" ? GOLD : "#9a7400";
  return theme.kinds[run.kinds.indexOf(kind) % theme.kinds.length];
}
