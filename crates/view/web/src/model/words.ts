// Events as sentences.

import { abridge, spell } from "./messages";
import type { Event } from "./recording";
import { termOf } from "./replicas";
import { type Run, subjectOf } from "./run";
import { spellOutput } from "./standing";
import { clip, contents, show, variant } from "./values";

/** What sets `event` off, whether it has happened at `cursor` or only could. */
export function describe(run: Run, event: Event, cursor: number): string {
  const id = run.ids[event.node];
  const choice = event.choices?.length ? `, choosing ${event.choices.join(", ")}` : "";
  const message = run.byNumber.get(subjectOf(event) ?? -1);
  const sender = message?.from === event.node ? "itself" : run.ids[message?.from ?? -1];
  const what = message ? `${spell(message)} from ${sender}` : "a message";
  const behind = (port: number) => run.idBehind(event.node, port);
  switch (event.event) {
    case "start":
      return `${id} starts${choice}`;
    case "crash":
      return `${id} crashes`;
    case "outage":
      return `${id} crashes, and will restart`;
    case "restart":
      return `${id} restarts${choice}`;
    case "init":
      return `${id} gets its first state${choice}`;
    case "round":
      return `${id} computes round ${run.round(cursor)}${choice}`;
    case "tick":
      if (!run.hasRounds) return "time passes";
      return run.ticksBy(cursor) % 2 === 0
        ? `round ${run.round(cursor) + 1} begins`
        : `round ${run.round(cursor)} is computed`;
    case "suspect":
      return `${id} suspects ${behind(event.port)}${choice}`;
    case "restore":
      return `${id} no longer suspects ${behind(event.port)}${choice}`;
    case "request":
      return `${id} calls ${show(event.request)}${choice}`;
    case "timer":
      return `${id} times out on ${event.timer}${choice}`;
    case "deliver":
      return run.events.unreceived.has(cursor)
        ? `${what} is lost, since ${id} has crashed`
        : `${id} receives ${what}${choice}`;
    case "drop":
      return message && run.standing(message.from, cursor).crashed
        ? `${what} to ${id} is lost with its sender`
        : `${what} to ${id} is lost`;
    case "duplicate":
      return `${what} to ${id} is duplicated`;
  }
}

/** What stands out about the event at `index`, in a few letters. */
export function remark(run: Run, index: number): string {
  const event = run.events.get(index);
  const said = [
    ...(event.event === "request" ? [event.request] : []),
    ...(event.indications ?? []),
  ].map(variant);
  const [before, term] = [index, index + 1].map((at) => termOf(run.standing(event.node, at).state));
  const words = [
    event.event === "suspect" && `suspects ${run.idBehind(event.node, event.port)}`,
    event.event === "restore" && `restores ${run.idBehind(event.node, event.port)}`,
    event.event === "init" && said.length === 0 && clip(contents(event.state ?? ""), 12),
    term !== undefined && term !== before && `term ${term}`,
    ...said.map((word) => word && abridge({ kind: word[0], body: { own: word[1] } })),
    ...(event.outputs ?? []).map((output) => clip(spellOutput(output), 20)),
  ];
  return clip(words.filter(Boolean).join(" "), 40);
}

/** What `event` did, with equal messages on one line. */
export function effects(run: Run, event: Event): string[] {
  const receivers = new Map<string, string[]>();
  for (const sent of event.sends ?? []) {
    const text = spell(sent);
    if (!receivers.get(text)?.push(run.ids[sent.to])) receivers.set(text, [run.ids[sent.to]]);
  }
  return [
    ...[...receivers].map(([text, ids]) => `sends ${text} to ${ids.join(", ")}`),
    ...(event.indications ?? []).map((indication) => `indicates ${show(indication)}`),
    ...(event.outputs ?? []).map((output) => `outputs ${spellOutput(output)}`),
    ...(event.halted ? ["halts"] : []),
  ];
}
