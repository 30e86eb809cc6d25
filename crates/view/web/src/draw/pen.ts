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
  /** Text is centred unless it is to start or end at its point. */
  anchor?: "start" | "end";
  /** The colour of an outline that keeps it legible over lines. */
  halo?: string;
  opacity?: number;
}

/** The ground covers the whole picture. */
export type Layer = "ground" | "tree" | "nodes" | "legend";

export type Area = [left: number, top: number, right: number, bottom: number];

/** Which of its versions a layer is to show. */
export interface Revision {
  version: number;
  /** Where it differs from another version, unless that is too far off to tell. */
  changedSince(version: number): Area[] | undefined;
}

export interface Pen {
  /**
   * A part of the picture that is the same as last time if the `keys` are, but for its `revision`.
   * Given an area, `draw` may leave out what lies outside it.
   */
  layer(
    name: Layer,
    keys: unknown[],
    draw: (pen: Pen, within?: Area) => void,
    revision?: Revision,
  ): void;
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
