// The legend under a saved picture, which has no page round it to explain its marks.

import type { Point } from "../model/recording";
import { clip } from "../model/values";
import { type Pen, textWidth } from "./pen";
import type { Scene } from "./scene";
import { arrow, cross, crown, messageMark, query, severed, token, triangle } from "./shapes";
import { BLACK, GOLD, Palette } from "./theme";

const [LINE, MARK, LETTERS] = [26, 34, 14];
const WIDEST = 1200;

export type Entry = [text: string, mark?: (pen: Pen, at: Point) => void];

export const swatch = (text: string, fill: string): Entry => [
  text,
  (pen, at) => pen.circle(at, 7, { fill, stroke: BLACK }),
];

/** The classes of nodes, the kinds of message, and those marks that the run has a use for. */
export function entries(scene: Scene, isNetwork: boolean): Entry[] {
  const { run, theme, colouring, hidden, inViolation } = scene;
  const palette = new Palette(scene);
  const standings = [...run.standings, ...run.ids.map((_, node) => run.standing(node, 0))];
  const kind = (name: string): Entry => [
    clip(name, 30),
    (pen, [x, y]) => messageMark(pen, [x, y], [x + 1, y], 8, palette.look(name)),
  ];
  const marks: [isUsed: boolean, ...Entry][] = [
    [
      standings.some(({ leader, leadsTerm }) => leader || leadsTerm),
      "leader",
      (pen, at) => crown(pen, at, 9),
    ],
    [
      isNetwork && standings.some(({ joined }) => joined),
      scene.tree === undefined ? "to the parent" : `to the parent in the tree of ${scene.tree}`,
      (pen, [x, y]) => arrow(pen, [x - 12, y], [x + 12, y], 0, 10, { stroke: theme.ink, width: 3 }),
    ],
    [standings.some(({ hasToken }) => hasToken), "holds the token", (pen, at) => token(pen, at, 8)],
    [
      standings.some(({ section }) => section === "inside"),
      "in the critical section",
      (pen, at) => pen.circle(at, 7, { stroke: GOLD, width: 4 }),
    ],
    [
      run.mishaps.length > 0 || standings.some(({ crashed }) => crashed),
      "crashed, or lost",
      (pen, at) => cross(pen, at, 6, { stroke: theme.danger, width: 3 }),
    ],
    [
      standings.some(({ down }) => down),
      isNetwork ? "down, until it restarts" : "restarts",
      (pen, at) =>
        isNetwork
          ? pen.circle(at, 8, { stroke: theme.danger, width: 2, dashed: true })
          : triangle(pen, at, 8, { fill: theme.blank, stroke: theme.ink }),
    ],
    [
      standings.some(({ suspected }) => suspected.length > 0),
      "suspects a neighbour",
      (pen, at) => query(pen, at, 8, theme),
    ],
    [
      isNetwork && run.cuts.length > 0,
      "loses every message",
      (pen, [x, y]) => severed(pen, [x - 14, y], [x + 14, y], theme),
    ],
    [
      inViolation.size > 0,
      "named in the violation",
      (pen, at) => pen.circle(at, 8, { stroke: theme.danger, width: 3 }),
    ],
  ];
  return [
    ...colouring.classes.map((name) => swatch(name, palette.ofClass(name))),
    ...run.kinds.filter((name) => !hidden.has(name)).map(kind),
    ...marks.filter(([isUsed]) => isUsed).map(([, ...entry]) => entry),
  ];
}

/** The height of a legend of `entries` under a picture of this size, and how to draw it. */
export function legend(
  [width, top]: Point,
  { theme }: Scene,
  entries: Entry[],
): [height: number, draw: (pen: Pen) => void] {
  let [x, y] = [8, top + LINE * 0.75];
  const places = entries.map(([text]): Point => {
    const length = MARK + textWidth(text, LETTERS) + 8;
    if (x > 8 && x + length > Math.min(width, WIDEST)) [x, y] = [8, y + LINE];
    x += length;
    return [x - length, y];
  });
  const height = y + LINE * 0.75 - top;
  const draw = (pen: Pen) => {
    pen.box([0, top], [width, height], 0, { fill: theme.paper });
    entries.forEach(([text, mark], index) => {
      const [x, y] = places[index];
      mark?.(pen, [x + MARK / 2, y]);
      pen.text([x + MARK, y], text, { fill: theme.ink, size: LETTERS, anchor: "start" });
    });
  };
  return [height, (pen) => pen.layer("legend", [], draw)];
}
