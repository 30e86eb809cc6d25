// Events as sentences.

import { spell } from "./messages";
import { type Event, neighbour } from "./recording";
import { type Run, subjectOf } from "./run";
import { show } from "./values";

/** What sets `event` off, whether it has happened at `cursor` or only could. */
export function describe(run: Run, event: Event, cursor: number): string {
  const id = run.ids[event.node];
  const choice = event.choices?.length ? `, choosing ${event.choices.join(", ")}` : "";
  const message = run.byNumber.get(subjectOf(event) ?? -1);
  const what = message ? `${spell(message)} from ${run.ids[message.from]}` : "a message";
  const behind = (port: number) =>
    run.ids[neighbour(run.recording.network, event.node, port) ?? -1];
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
      return `${id} computes a round${choice}`;
    case "tick":
      return "time passes";
    case "suspect":
      return `${id} suspects ${behind(event.port)}${choice}`;
    case "restore":
      return `${id} no longer suspects ${behind(event.port)}${choice}`;
    case "request":
      return `${id} calls ${show(event.request)}${choice}`;
    case "timer":
      return `${id} times out on ${event.timer}${choice}`;
    case "deliver":
      return run.standing(event.node, cursor).crashed
        ? `${what} is lost, since ${id} has crashed`
        : `${id} receives ${what}${choice}`;
    case "drop":
      return `${what} to ${id} is lost`;
    case "duplicate":
      return `${what} to ${id} is duplicated`;
  }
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
    ...(event.outputs ?? []).map(([name, value]) => `outputs ${name} ${show(value)}`),
    ...(event.halted ? ["halts"] : []),
  ];
}
