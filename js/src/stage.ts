/** The tree as cards or as a map, with the selection, the ballots and the keys that they share. */

import { DOCK } from "./bridge";
import { Canvas } from "./canvas";
import { type Ballot, Choices } from "./choices";
import { arrange, clamp, h } from "./dom";
import { Inspector } from "./inspector";
import { TreeMap } from "./map";
import type { Habits, Kernel } from "./model";

const ARROWS: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const LONGEST_ON_A_CARD = 90; // characters of an option; a longer one would be cut there
const HELP = "Thought tree. Arrow keys select, Shift and arrows pan, plus and minus zoom.";
const thoughtOf = (ref: string) => ref.replace(/[a-z]+$/, "");

export class Stage {
  readonly el: HTMLElement;
  readonly view = h("div", { class: "stn-view", tabindex: "0", role: "group", "aria-label": HELP });
  readonly choices: Choices;
  matches = new Set<string>();
  showsCards = false;
  settled: Promise<unknown> = Promise.resolve();
  private canvas: Canvas;
  private map: TreeMap;
  private inspector: Inspector;
  private cursor = ""; // ahead of the kernel's selection, and it can rest on a fold
  private confirmed = "";
  private asking = 0;
  private isStill = false;

  constructor(
    private kernel: Kernel,
    habits: Habits,
    private host: HTMLElement,
    onResize: () => void,
    signal: AbortSignal,
  ) {
    const room = () => this.room;
    const activate = (ref: string) => this.activate(ref);
    this.choices = new Choices(kernel, habits, activate);
    this.canvas = new Canvas(habits, room, activate);
    this.map = new TreeMap(habits, room, activate);
    const close = () => {
      this.view.focus({ preventScroll: true });
      void this.select("");
    };
    this.inspector = new Inspector(kernel, close, (ref) => this.choices.pick(ref));
    this.view.append(this.canvas.el, this.map.el);
    this.view.onkeydown = (event) => this.onKey(event);
    this.el = h("div", { class: "stn-stage" }, this.view, this.inspector.el);
    const observer = new ResizeObserver(() => requestAnimationFrame(onResize));
    observer.observe(this.view);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  get isDocked(): boolean {
    return this.host.closest(`.${DOCK}`) !== null;
  }

  get shown(): Canvas | TreeMap {
    return this.showsCards ? this.canvas : this.map;
  }

  /** The most that the tree and the inspector may take together. */
  private get height(): number {
    if (this.isDocked || this.isStill) return this.el.clientHeight;
    return Math.round(clamp(window.innerHeight - 270, 300, 680));
  }

  private get room(): number {
    const inspector = this.inspector.el;
    const isBelow = !inspector.hidden && inspector.offsetTop > this.view.offsetTop;
    return this.height - (isBelow ? inspector.offsetHeight : 0);
  }

  /** Keeps the workbench's size while the slider is in use, or it would move under the pointer. */
  holdStill(still: boolean): void {
    const root = this.el.parentElement;
    if (root && still !== this.isStill)
      root.style.height = still ? `${root.getBoundingClientRect().height}px` : "";
    root?.classList.toggle("stn-still", still);
    this.isStill = still;
  }

  switchView(): void {
    void this.kernel.ask("cards", { wanted: !this.showsCards });
  }

  update(): void {
    const { tree, panel } = this.kernel;
    const selected = panel.detail?.ref ?? "";
    const isFresh = selected !== this.confirmed;
    if (isFresh && !this.asking) this.cursor = selected;
    this.confirmed = selected;
    this.el.style.setProperty("--height", `${this.height}px`);
    this.inspector.draw(panel.detail, this.isDocked);
    this.choices.update();
    this.showsCards = tree.svg !== undefined && (panel.cards ?? this.cardsFit(tree.svg));
    this.canvas.el.hidden = !this.showsCards;
    this.map.el.hidden = this.showsCards;
    if (this.showsCards) this.drawCards(selected);
    else this.drawMap(selected);
    this.shown.mark(this.cursor, this.matches);
    if (isFresh && selected && !this.isDocked)
      this.inspector.el.scrollIntoView({ block: "nearest" });
  }

  /** The inspector is left out of account, so that opening it never changes the view. */
  private cardsFit(svg: string): boolean {
    const open = this.choices.all.filter(({ question }) => !question.verdict);
    const options = open.flatMap(({ question }) => question.options);
    const { rows } = this.kernel.tree;
    if (!rows.length) return true;
    if (rows.some(({ html }) => html.includes("<math"))) return false; // a card can't typeset it
    if (
      this.isDocked ||
      options.some(({ text, numbers }) => numbers || text.length > LONGEST_ON_A_CARD)
    )
      return false;
    return this.isStill
      ? this.showsCards
      : Canvas.fits(svg, this.el.clientWidth, this.height - 70 * open.length);
  }

  private drawMap(selected: string): void {
    const { rows, focus } = this.kernel.tree;
    const ballots = this.choices.all;
    for (const ballot of ballots) ballot.gather();
    arrange(this.choices.el, []);
    const interest = {
      centre: thoughtOf(selected) || focus,
      isSelected: selected !== "",
      matches: this.matches,
    };
    this.map.draw(rows, ballots, { ...interest, ballots: ballots.map((b) => b.question.ref) });
  }

  /** An option's card is its button, while that question is open or has only just been decided. */
  private drawCards(selected: string): void {
    const { tree } = this.kernel;
    const isLive = ({ question }: Ballot) =>
      !question.verdict || (!selected && question.ref === tree.focus);
    const below = this.choices.all.filter(
      (b) => isLive(b) || b.question.ref === thoughtOf(selected),
    );
    this.map.draw([], [], { centre: "", isSelected: false, matches: this.matches, ballots: [] });
    arrange(
      this.choices.el,
      below.map((ballot) => ballot.el),
    );
    this.canvas.draw(tree);
    const drawn = below.filter((b) =>
      [...b.choices].every(([ref, el]) => this.canvas.cover(ref, el)),
    );
    for (const ballot of below) {
      if (!drawn.includes(ballot)) ballot.gather();
      else if (!isLive(ballot)) ballot.options.remove();
    }
    arrange(
      this.canvas.overlay,
      drawn.filter(isLive).map((ballot) => ballot.options),
    );
  }

  async select(ref: string): Promise<void> {
    this.cursor = ref;
    this.shown.mark(ref, this.matches);
    this.asking++;
    this.settled = this.kernel.ask("select", { ref });
    await this.settled;
    const { detail } = this.kernel.panel;
    if (!--this.asking && ref && detail && this.isDocked)
      this.kernel.companion?.reveal(detail.cell);
  }

  private activate(ref: string): void {
    if (ref.startsWith("+")) void this.select("").then(() => this.kernel.ask("open", { ref }));
    else if (ref || this.cursor) void this.select(ref);
  }

  private move(by: number): void {
    const { rows, focus } = this.kernel.tree;
    const refs = rows.flatMap(({ ref, options = [] }) => [ref, ...options.map((o) => o.ref)]);
    const steps = this.cursor || !Number.isFinite(by) ? by : 0; // the first arrow only selects
    const next = refs[clamp(refs.indexOf(this.cursor || focus) + steps, 0, refs.length - 1)];
    if (next) void this.select(next);
  }

  private onKey(event: KeyboardEvent): void {
    const arrow = ARROWS[event.key];
    const actions: Record<string, () => unknown> = {
      Home: () => this.move(-Infinity),
      End: () => this.move(Infinity),
      Enter: () => this.activate(this.cursor),
      Escape: () => this.activate(""),
      "+": () => this.shown.zoom(1.25),
      "=": () => this.shown.zoom(1.25),
      "-": () => this.shown.zoom(0.8),
      "0": () => this.shown.fit(),
    };
    if ((event.target as Element).closest("button, input")) return;
    if (event.ctrlKey || event.metaKey || !(arrow || actions[event.key])) return;
    if (!arrow) actions[event.key]?.();
    else if (event.shiftKey) this.shown.pan(-60 * arrow[0], -60 * arrow[1]);
    else this.move(arrow[0] + arrow[1]);
    event.preventDefault();
    event.stopPropagation();
  }
}
