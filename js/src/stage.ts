/** The tree as a drawing or an outline, with the selection and the keys that they share. */

import { Canvas } from "./canvas";
import { h } from "./dom";
import { Inspector } from "./inspector";
import type { Habits, Kernel } from "./model";
import { Outline } from "./outline";

const ARROWS: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class Stage {
  readonly el: HTMLElement;
  readonly canvas: Canvas;
  matches = new Set<string>();
  private outline: Outline;
  private inspector: Inspector;
  private cursor = ""; // ahead of the kernel's selection, and it can rest on a fold
  private confirmed = "";
  private asking = 0;

  constructor(
    private kernel: Kernel,
    private habits: Habits,
    pick: (ref: string) => Promise<boolean>,
    signal: AbortSignal,
  ) {
    this.canvas = new Canvas(habits, (ref) => this.activate(ref), signal);
    this.outline = new Outline((ref) => this.activate(ref));
    const close = () => {
      this.select("");
      this.shown.el.focus({ preventScroll: true });
    };
    this.inspector = new Inspector(kernel, close, pick);
    this.el = h("div", { class: "stn-stage" }, this.canvas.el, this.outline.el, this.inspector.el);
    for (const { el } of [this.canvas, this.outline]) el.onkeydown = (event) => this.onKey(event);
  }

  update(): void {
    const { tree, panel } = this.kernel;
    const selected = panel.detail?.ref ?? "";
    if (selected !== this.confirmed && !this.asking) this.cursor = selected;
    this.confirmed = selected;
    this.canvas.el.hidden = this.habits.outline;
    this.outline.el.hidden = !this.habits.outline;
    this.inspector.draw(panel.detail);
    if (this.habits.outline) this.outline.draw(tree.outline);
    else this.canvas.draw(tree);
    this.shown.mark(this.cursor, this.matches);
  }

  async select(ref: string): Promise<void> {
    const drawn = this.kernel.tree.outline.some((row) => row[0] === ref);
    this.cursor = ref;
    if (drawn || !ref) this.shown.mark(ref, this.matches);
    this.asking++;
    await this.kernel.ask("select", { ref });
    this.asking--;
  }

  private get shown(): Canvas | Outline {
    return this.habits.outline ? this.outline : this.canvas;
  }

  private activate(ref: string): void {
    if (ref.startsWith("+")) void this.select("").then(() => this.kernel.ask("open", { ref }));
    else if (ref || this.cursor) void this.select(ref);
  }

  private move(by: number): void {
    const { outline, focus } = this.kernel.tree;
    const at = outline.findIndex(([ref]) => ref === (this.cursor || focus));
    const steps = this.cursor || !Number.isFinite(by) ? by : 0; // the first arrow only selects
    const next = outline[Math.min(Math.max(at + steps, 0), outline.length - 1)];
    if (next) void this.select(next[0]);
  }

  private onKey(event: KeyboardEvent): void {
    const arrow = ARROWS[event.key];
    const actions: Record<string, () => unknown> = {
      Home: () => this.move(-Infinity),
      End: () => this.move(Infinity),
      Enter: () => this.activate(this.cursor),
      Escape: () => this.activate(""),
      "+": () => this.canvas.zoom(1.25),
      "=": () => this.canvas.zoom(1.25),
      "-": () => this.canvas.zoom(0.8),
      "0": () => this.canvas.fit(),
    };
    if (event.ctrlKey || event.metaKey || !(arrow || actions[event.key])) return;
    if (!arrow) actions[event.key]?.();
    else if (event.shiftKey) this.canvas.pan(-60 * arrow[0], -60 * arrow[1]);
    else this.move(arrow[0] + arrow[1]);
    event.preventDefault();
    event.stopPropagation();
  }
}
