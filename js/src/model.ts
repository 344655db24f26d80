/** The one file that knows the kernel. `frames.py` and `rows.py` make these shapes. */

import type { AnyModel } from "@anywidget/types";
import { type Companion, companionOf, type Edit } from "./bridge";

/** What picking an option would do, by a what-if. */
export interface Outcome {
  text: string;
  tone: string;
}

export interface Chip {
  ref: string;
  label: string;
  tone: string;
  score?: string;
  picked?: boolean;
  outcome?: Outcome;
}

/** One thought on the map, with every rail that touches its row. */
export interface Row {
  ref: string;
  html: string;
  tone: string;
  kind: "plain" | "turn" | "fork" | "question" | "waiting" | "end" | "fold";
  lane: number;
  source: number | null;
  rail: string;
  onward?: string;
  passing?: [lane: number, tone: string][];
  joins?: number[];
  options?: Chip[];
  origin?: string;
  notes?: string;
  reason?: string;
  flag?: string;
  exhibits?: number;
  isRead?: boolean;
}

/** It is drawn as cards too, if it is small or that was asked for. */
export interface Tree {
  rows: Row[];
  focus: string;
  svg?: string;
  anchor?: [number, number];
}

export interface Option {
  ref: string;
  text: string;
  html: string;
  score: string;
  numbers: string;
  outcome: Outcome | null;
}

/** A cell whose code reads a pick. */
export interface Reader {
  cell: string;
  line: string;
}

export interface Question {
  ref: string;
  text: string;
  options: Option[];
  picks: string[];
  verdict: string | null;
  outdated: string;
  scale: string;
  reason: string;
  waiting: boolean;
  isLeftBehind: boolean;
  isNone: boolean;
  readers: Reader[];
  renamed: { said: string; label: string } | null;
  earlier: { question: string; labels: string; reason: string; refs: string[] } | null;
}

/** A model's test. A click says which code it `saw`. */
export interface Test {
  ref: string;
  saw: string;
  isTried: boolean;
}

export interface Untried extends Test {
  claim: string; // HTML, as is the next
  code: string;
  mends: string; // what was wrong with the one before
  variables: string[];
  others: number;
}

export interface Detail {
  ref: string;
  html: string;
  cell: string;
  stale: boolean;
  again: "again" | "more" | null; // the act that asks the model for it again
  test: Test | null;
  readers: Reader[];
  folded: boolean | null;
}

/** `watching.py` makes this. The later fields are about the agent on show, if there is one. */
export interface Agents {
  sessions: [id: string, label: string][];
  inbox: { id: string; who: string; text: string; seconds: number; isGone: boolean }[];
  watching: boolean;
  who?: string;
  state?: "waiting" | "thinking" | "done" | "gone";
  asks?: string;
  unheard?: string;
  next?: { id: string; after: number } | null;
}

export interface Panel {
  session: string;
  title: string;
  size: string;
  questions: Question[];
  detail: Detail | null;
  writing: { ref: string; ways: string[]; more: boolean } | null;
  cards: boolean | null;
  canRedo: boolean;
  ranUnder: string;
  steps: number;
  step: number | null;
  caption: string;
  away: boolean;
  run: { state: string; message: string; spent: string } | null;
  untried: Untried | null;
  tables?: string[];
  undone?: { message: string; offer: string | null };
  problems?: string[];
  model?: string | null;
  blocking?: boolean;
  agent?: Agents;
}

/** A reply that a model is writing. */
export interface Words {
  about: string;
  status: string;
  reasoning: string;
  html: string;
}

export type Model = AnyModel<{ _tree: Tree; _panel: Panel; _words: Words[]; _turn: number }>;

/** What the viewer has set. It outlives a view, since the workbench moves from cell to cell. */
export class Habits {
  scale: number | null = null; // of the cards
  screens = 1; // that the map may fill
  touched = 0; // when a person last moved or typed here
  isFollowing = false; // their last act was a click here
  drafts = new Map<string, string>();
}

interface Reply {
  id: string;
  result?: unknown;
  error?: string;
  edits?: Edit[];
}

const PATIENCE = 2000;
const SILENT =
  "The kernel is busy or gone. If a cell is running, this will happen when it ends; " +
  "after a restart, run the cells again.";
const GONE = "This view's kernel is gone. Run the cells again to carry on.";

export class Kernel {
  private waiting = new Map<string, (reply: Reply, buffers: DataView[]) => void>();
  private deciding: Promise<unknown> = Promise.resolve();

  constructor(
    private model: Model,
    private el: HTMLElement,
    readonly tell: (message: string, problem?: boolean) => void,
  ) {
    model.on("msg:custom", (reply: Reply, buffers: DataView[]) => {
      this.waiting.get(reply.id)?.(reply, buffers);
    });
  }

  get tree(): Tree {
    return this.model.get("_tree");
  }

  get panel(): Panel {
    return this.model.get("_panel");
  }

  get words(): Words[] {
    return this.model.get("_words");
  }

  get companion(): Companion | undefined {
    return companionOf(this.el);
  }

  /** Resolves to the result, or to undefined after showing why there is none. */
  async ask<T = null>(command: string, args: object = {}): Promise<T | undefined> {
    const reply = await this.send(command, args);
    return reply && ((reply.result ?? null) as T);
  }

  /** For a command that changes no cell, but must know whether one could be written. */
  async consult<T>(command: string, args: object): Promise<T | undefined> {
    return (await this.send(command, args, this.companion?.cells()))?.result as T | undefined;
  }

  /** For a command that may write a cell. Each waits for the last, whose cell it may rewrite. */
  decide(command: string, args: object = {}): Promise<boolean> {
    const { session } = this.panel; // that it was made for, whatever is on show by its turn
    const next = this.deciding.then(async () => {
      const companion = this.companion;
      this.el.ariaBusy = "true";
      if (this.panel.blocking) companion?.interrupt(); // or the click would wait for the model
      try {
        const reply = await this.send(command, args, companion?.cells(), session);
        if (reply?.edits?.length) await companion?.apply(reply.edits);
        return reply !== undefined;
      } catch (error) {
        this.tell((error as Error).message, true);
        return false;
      } finally {
        this.el.ariaBusy = null;
      }
    });
    this.deciding = next;
    return next;
  }

  private send(
    command: string,
    args: object,
    cells?: unknown,
    session = this.panel.session,
  ): Promise<Reply | undefined> {
    if (this.el.closest(".jupyter-widgets-disconnected")) {
      this.tell(GONE, true);
      return Promise.resolve(undefined);
    }
    const id = Math.random().toString(36).slice(2);
    const timer = setTimeout(() => this.tell(SILENT, true), PATIENCE);
    return new Promise((resolve) => {
      this.waiting.set(id, (reply, buffers) => {
        const { result, error } = reply;
        clearTimeout(timer);
        this.waiting.delete(id);
        this.tell(error ?? (typeof result === "string" ? result : ""), error !== undefined);
        resolve(error === undefined ? { ...reply, result: buffers?.[0] ?? result } : undefined);
      });
      try {
        this.model.send({ id, do: command, session, with: args, cells });
      } catch {
        this.waiting.get(id)?.({ id, error: GONE }, []); // a restart has closed the channel
      }
    });
  }

  /** No message is read while a cell waits for the model, so there only an interrupt stops it. */
  get canStop(): boolean {
    return !this.panel.blocking || this.companion !== undefined;
  }

  stop(): void {
    if (this.panel.blocking) this.companion?.interrupt();
    else void this.ask("stop");
  }
}
