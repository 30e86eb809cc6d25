// The pictures' colours. The hues are Okabe and Ito's, which the colour-blind can tell apart.

import { isToken } from "../model/run";
import type { Standing } from "../model/standing";
import type { Scene } from "./scene";
import type { Look } from "./shapes";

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
  token: string;
  kinds: string[];
}

export const GOLD = "#f5c211";
/** For text on a node or on gold. */
export const BLACK = "#14181f";
export const FILLS = ["#56b4e9", "#e8743b", "#2fbf96", "#cc79a7", "#a9a0f0", "#b5c95a", "#b08968"];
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
  token: "#9a7400",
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
  token: GOLD,
  kinds: ["#a5dbff", "#f0a02e", "#3ecfa5", "#e59cc5", "#b3aaf7", "#f0e442", "#c3c9d4"],
};

/** The colours of one scene, each worked out once. */
export class Palette {
  private readonly classes = new Map<string, string>();
  private readonly looks = new Map<string, Look>();

  constructor(private readonly scene: Scene) {}

  node(standing: Standing): string {
    return this.ofClass(this.scene.colouring.classOf(standing));
  }

  ofClass(name: string): string {
    const known = this.classes.get(name);
    if (known) return known;
    const { theme, colouring } = this.scene;
    const index = colouring.classes.filter((other) => !PRIZED.test(other)).indexOf(name);
    const colour = index < 0 ? GOLD : index === 0 ? theme.blank : FILLS[(index - 1) % FILLS.length];
    this.classes.set(name, colour);
    return colour;
  }

  look(kind: string): Look {
    const known = this.looks.get(kind);
    if (known) return known;
    const { theme, run } = this.scene;
    const head = run.kinds.indexOf(kind);
    const look = isToken(kind)
      ? { colour: theme.token }
      : { colour: theme.kinds[head % theme.kinds.length], head };
    this.looks.set(kind, look);
    return look;
  }
}
