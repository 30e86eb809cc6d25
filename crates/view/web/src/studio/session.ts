// Keeping the user's work and the server's answer to it in step.

import { useEffect, useState } from "preact/hooks";
import type { Event } from "../model/recording";
import { Run } from "../model/run";
import { count, shortName } from "../model/values";
import {
  ask,
  type Checked,
  Gone,
  type Menu,
  moveOf,
  newWork,
  type Position,
  readTrace,
  type Setup,
  type Work,
} from "./api";
import { advanced, type History, isSame, recall, store, undone } from "./history";
import { asOf, parted } from "./partitions";

/** How often the watched files are looked at. */
const WATCH_MS = 1000;

const failure = (cause: Error) => cause;

export class Session {
  history: History;
  /** The run of the work; none while the server refuses that. */
  shown?: { position: Position; run: Run };
  /** The last check, until the work or the code changes. */
  check: Checked | null = null;
  error = "";
  /** What has become of the work without the user's asking. */
  news = "";
  pending?: "step" | "check";
  /** Counts the requests, so that the answer to an abandoned one is ignored. */
  private ticket = 0;
  private version?: string;

  constructor(
    private readonly menu: Menu,
    private readonly redraw: () => void,
  ) {
    this.history = recall("history") ?? { work: newWork(menu.setup), past: [] };
  }

  /** Acts on the server's answer, unless another request has been made since. */
  private async send(
    action: "step" | "check",
    work: Work,
    onAnswer: (answer: Position) => void,
    onRefusal?: (cause: Error) => void,
  ) {
    this.cancel();
    const ticket = ++this.ticket;
    this.pending = action;
    this.redraw();
    const answer = await ask(action, work).catch(failure);
    if (ticket !== this.ticket) return;
    this.pending = undefined;
    this.error = answer instanceof Error ? answer.message : "";
    this.news = "";
    if (answer instanceof Error) onRefusal?.(answer);
    else onAnswer(answer);
    this.redraw();
  }

  private keep(history: History) {
    this.history = history;
    if (!store("history", history)) store("history", { ...history, past: [] });
  }

  /** Shows `position`, the answer to `asked`, and returns the work that it stands for. */
  private show(position: Position, asked: Work, isReloaded = false): Work {
    const { recording, shortfall, version } = position;
    const run = new Run(recording);
    const hasChanged = isReloaded || (this.version !== undefined && this.version !== version);
    const { length } = asked.moves;
    this.news = [
      hasChanged &&
        `${this.menu.watched.map(shortName).join(" or ")} has changed, and was loaded again.`,
      hasChanged && !shortfall && length > 0 && "Every move still applies.",
      shortfall &&
        `Only ${count(shortfall.kept)} of ${count(length)} moves still apply: ${shortfall.cause}.`,
    ]
      .filter(Boolean)
      .join(" ");
    this.version = version;
    this.shown = { position, run };
    this.check = position.check;
    return { ...asked, moves: run.events.first().map(moveOf), loop: recording.loop };
  }

  /** Goes to the work of `history`, even if the server refuses it. Moves that no longer apply are kept. */
  restore(history = this.history, isReloaded = false) {
    const before = this.history;
    this.keep(history);
    this.check = null;
    const hide = (cause: Error) => {
      // The run stays in sight, since it can still be saved.
      if (cause instanceof Gone) this.keep(before);
      else this.shown = undefined;
    };
    const show = (answer: Position) => this.show(answer, history.work, isReloaded);
    return this.send("step", history.work, show, hide);
  }

  /** Goes to `work`, unless the server refuses it. */
  private attempt(work: Work) {
    this.send("step", work, (answer) => this.adopt(answer, work));
  }

  private adopt(answer: Position, asked: Work) {
    this.keep(advanced(this.history, this.show(answer, asked)));
  }

  /** The first so many moves of the run shown, and then `more`. */
  private upTo(cursor: number, more: Event[] = []): Work {
    const made = this.shown?.run.events.first(cursor) ?? [];
    const { setup, disconnections } = this.history.work;
    const moves = [...made, ...more].map(moveOf);
    return { setup, moves, loop: null, disconnections: asOf(disconnections, cursor) };
  }

  /** The same, with only these nodes cut off from then on. */
  private partedAt(cursor: number, apart: number[]): Work {
    const work = this.upTo(cursor);
    return { ...work, disconnections: parted(work.disconnections, cursor, apart) };
  }

  goOnFrom(cursor: number, ...more: Event[]) {
    if (this.pending !== "step") this.attempt(this.upTo(cursor, more));
  }

  /** The moves are kept for the same algorithm on the same network. */
  configure(setup: Setup) {
    const { work } = this.history;
    const isAlike =
      setup.algorithm === work.setup.algorithm && isSame(setup.network, work.setup.network);
    const next = isAlike ? { ...work, setup } : newWork(setup);
    this.restore(advanced(this.history, next));
  }

  /** Cuts these nodes off from the others, for the moves to come. */
  cutOff(apart: number[]) {
    if (this.shown && this.pending !== "step")
      this.attempt(this.partedAt(this.shown.run.events.length, apart));
  }

  undo() {
    if (this.history.past.length > 0) this.restore(undone(this.history));
  }

  async open(file: File) {
    const work = await readTrace(await file.text(), this.menu).catch(failure);
    if (!(work instanceof Error)) return this.attempt(work);
    this.error = `${file.name}: ${work.message}`;
    this.redraw();
  }

  checkFrom(cursor: number) {
    if (this.pending) return;
    // The checker delivers every message, so a counterexample has no cut after the cursor.
    const work = this.partedAt(cursor, []);
    this.check = null;
    this.send("check", work, (answer) => {
      // With nothing new to show, the steps after the cursor stay.
      const isAsShown = answer.version === this.version && !answer.shortfall;
      if (isAsShown && answer.check?.verdict !== "violated") this.check = answer.check;
      else this.adopt(answer, work);
    });
  }

  /** Stops the check that is running, if one is. */
  cancel() {
    if (this.pending !== "check") return;
    this.ticket++;
    this.pending = undefined;
    this.news = "The check was cancelled.";
    ask("cancel", null).catch(failure);
    this.redraw();
  }

  /** Makes the moves again whenever a watched file has changed. */
  async watch() {
    const ticket = this.ticket;
    const version = document.hidden
      ? this.version
      : await ask("version", null).catch(() => this.version);
    if (version !== this.version && ticket === this.ticket && this.pending !== "step") {
      const isReloaded = this.version !== undefined;
      this.version = version;
      await this.restore(this.history, isReloaded);
    }
    setTimeout(() => this.watch(), WATCH_MS);
  }
}

export function useSession(menu: Menu): Session {
  const [, setFrame] = useState(0);
  const [session] = useState(() => new Session(menu, () => setFrame((frame) => frame + 1)));
  useEffect(() => {
    session.restore().then(() => {
      if (menu.watched.length > 0) session.watch();
    });
  }, []);
  return session;
}
