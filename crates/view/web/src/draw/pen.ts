// Each picture is drawn once, with a pen that makes either pixels or SVG.

import type { Point } from "../model/recording";

export interface Style {
  fill?: string;
  stroke?: string;
  width?: number;
  dashed?: boolean;
  opacity?: number;
}

export interface Lettering {
  fill: string;
  size: number;
  bold?: boolean;
  /** Text is centred unless it is to end at its point. */
  anchor?: "end";
  /** The colour of an outline that keeps it legible over lines. */
  halo?: string;
  opacity?: number;
}

/** The ground covers the whole picture. */
export type Layer = "ground" | "nodes";

export interface Pen {
  /** A part of the picture that is the same as last time if the `keys` are. */
  layer(name: Layer, keys: unknown[], draw: (pen: Pen) => void): void;
  line(from: Point, to: Point, style: Style): void;
  circle(centre: Point, radius: number, style: Style): void;
  box(corner: Point, size: Point, rounding: number, style: Style): void;
  polygon(points: Point[], style: Style): void;
  text(at: Point, text: string, lettering: Lettering): void;
}

export const FONT = "system-ui, Helvetica, Arial, sans-serif";
export const DASHES = [6, 5];

/** Close enough to reserve room with. */
export const textWidth = (text: string, size: number) => text.length * size * 0.6;
