// A network while it is being drawn.

import type { Point } from "../model/recording";
import type { Drawing } from "./api";

export type Draft = Drawing & { ids: string[] };

/** The new node gets the least id that is free. */
export function withNode(draft: Draft, at: Point): Draft {
  let id = 1;
  while (draft.ids.includes(String(id))) id++;
  return { ...draft, points: [...draft.points, at], ids: [...draft.ids, String(id)] };
}

export function withoutNode({ points, links, ids }: Draft, node: number): Draft {
  const renumber = (end: number) => end - Number(end > node);
  return {
    points: points.toSpliced(node, 1),
    ids: ids.toSpliced(node, 1),
    links: links
      .filter(({ ends }) => !ends.includes(node))
      .map(({ ends: [a, b], weight }) => ({ ends: [renumber(a), renumber(b)], weight })),
  };
}

/** `draft` with a link from `a` to `b`, which may be there already, and that link's index. */
export function withLink(draft: Draft, a: number, b: number): [Draft, number] {
  const { links } = draft;
  const known = links.findIndex(({ ends }) => ends.includes(a) && ends.includes(b));
  return known < 0
    ? [{ ...draft, links: [...links, { ends: [a, b] }] }, links.length]
    : [draft, known];
}

/** A file that every command takes as a network. Its y grows upwards. */
export function nodeLinkJson({ points, links, ids }: Draft): string {
  const network = {
    nodes: points.map(([x, y], node) => ({ id: ids[node], x, y: -y })),
    links: links.map(({ ends: [a, b], weight = 1 }) => ({
      source: ids[a],
      target: ids[b],
      weight,
    })),
  };
  return `${JSON.stringify(network, null, 1)}\n`;
}
