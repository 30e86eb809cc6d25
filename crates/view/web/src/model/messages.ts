// Messages in words.

import type { Json, Sent } from "./recording";
import { bare, clip, contents } from "./values";

type Content = Pick<Sent, "kind" | "body">;

const LONGEST_LABEL = 18;

const named = ({ kind, body: { own } }: Content, write: (value: Json) => string) =>
  own === undefined ? kind : `${kind}(${write(own)})`;

/** A message in full. */
export function spell(content: Content): string {
  const [text, { added = [] }] = [named(content, contents), content.body];
  return added.length > 0 ? `${text} with ${added.map(contents).join(", ")}` : text;
}

/** A message in a few letters. */
export function abridge(content: Content): string {
  const [text, { added = [] }] = [named(content, bare), content.body];
  const fitting = [[text, ...added.map(bare)].join(" · "), text].find(
    ({ length }) => length <= LONGEST_LABEL,
  );
  return fitting ?? clip(content.kind, LONGEST_LABEL);
}
