// What a picture is given, and what it gives back.

import type { Colouring } from "../model/colouring";
import type { Point } from "../model/recording";
import type { Run } from "../model/run";
import type { Theme } from "./theme";

export interface Scene {
  run: Run;
  /** The cursor, with a fraction while messages are on the move. */
  position: number;
  theme: Theme;
  colouring: Colouring;
  /** The kinds of message that are filtered out. */
  hidden: ReadonlySet<string>;
  /** The node that the user has picked. */
  node: number | null;
  /** The id of the root whose tree is drawn, if there are several. */
  tree?: string;
  /** The nodes that a violation names, once it has come about. */
  inViolation: ReadonlySet<number>;
}

/** The part of a picture that is in view. Drawing moves it back within bounds. */
export interface Camera {
  zoom: number;
  /** How far it has scrolled, in pixels. */
  x: number;
  y: number;
  /** The event that it last turned to. */
  followed?: number;
  /** Whether the picture has been made large enough for everything, to be saved. */
  isWhole?: boolean;
}

export type Target = { node: number } | { event: number } | { message: number };

/** Something drawn that can be clicked. */
export interface Spot {
  at: Point;
  radius: number;
  target: Target;
}
