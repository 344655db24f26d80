/** The tree as cards, with pan and zoom. A plain wheel or a vertical swipe still scrolls the page. */

import { clamp, h } from "./dom";
import type { Habits, Tree } from "./model";

const READABLE = 0.78;
const PAD = 10;
const MARGIN = 8; // of the drawing's own

function sizeOf(svg: string): { width: number; height: number } {
  const [, width, height] = /width="(\d+)" height="(\d+)"/.exec(svg) ?? [];
  return { width: Number(width), height: Number(height) };
}

export class Canvas {
  private drawing = h("div");
  readonly overlay = h("div", { class: "stn-overlay" });
  private sheet = h("div", { class: "stn-sheet" }, this.drawing, this.overlay);
  readonly el = h("div", { class: "stn-canvas" }, this.sheet);
  private tree?: Tree;
  private size = { width: 0, height: 0 };
  private at = { x: 0, y: 0, scale: 1 };
  private moved = false;
  private selected = "";

  constructor(
    private habits: Habits,
    private room: () => number,
    activate: (ref: string) => void,
  ) {
    this.listen(activate);
  }

  /** Whether all of this drawing can be read in so much space. */
  static fits(svg: string, width: number, height: number): boolean {
    const size = sizeOf(svg);
    return size.width * READABLE <= width - 2 * PAD && size.height * READABLE <= height - 2 * PAD;
  }

  draw(tree: Tree): void {
    const before = this.tree;
    this.tree = tree;
    if (before?.svg === tree.svg && before?.focus === tree.focus) return void this.place();
    const kept = this.selected || (before?.focus ?? "");
    const was = this.node(kept)?.getBoundingClientRect();
    this.drawing.innerHTML = tree.svg ?? ""; // built by the kernel, with all text escaped
    this.size = sizeOf(tree.svg ?? "");
    const now = was && this.node(kept)?.getBoundingClientRect();
    if (was && now) {
      this.at.x += was.x - now.x;
      this.at.y += was.y - now.y;
    } else {
      this.moved = false;
    }
    this.place();
    if (before && before.focus !== tree.focus && !this.selected) this.reveal(tree.focus);
  }

  mark(selected: string, matches: Set<string>): void {
    for (const node of this.drawing.querySelectorAll<SVGElement>("[data-ref]")) {
      node.classList.toggle("stn-selected", node.dataset.ref === selected);
      node.classList.toggle("stn-match", matches.has(node.dataset.ref ?? ""));
    }
    const fresh = selected !== this.selected;
    this.selected = selected;
    if (fresh) this.reveal(selected);
  }

  /** Lays an element of the overlay on a node's card. False if that is not drawn. */
  cover(ref: string, element: HTMLElement): boolean {
    const rect = this.node(ref)?.querySelector("rect");
    const place = rect?.closest("[transform]")?.getAttribute("transform")?.match(/-?\d+/g);
    if (!rect || !place) return false;
    const [x, y, width, height] = ["x", "y", "width", "height"].map((n) =>
      Number(rect.getAttribute(n)),
    );
    const [left, top] = [
      Number(place[0]) + (x ?? 0) + MARGIN,
      Number(place[1]) + (y ?? 0) + MARGIN,
    ];
    const sizes = { x: left, y: top, w: width, h: height, r: rect.getAttribute("rx") };
    for (const [name, value] of Object.entries(sizes))
      element.style.setProperty(`--${name}`, `${value}px`);
    return true;
  }

  zoom(factor: number, x = this.el.clientWidth / 2, y = this.el.clientHeight / 2): void {
    const { at } = this;
    const scale = clamp(at.scale * factor, 0.03, 3);
    at.x = x - ((x - at.x) * scale) / at.scale;
    at.y = y - ((y - at.y) * scale) / at.scale;
    this.habits.scale = scale;
    this.pan(0, 0);
  }

  /** Shows everything. Pressed again, it goes back to reading size. */
  fit(): void {
    const whole = this.wholeScale();
    this.habits.scale = whole >= READABLE || this.habits.scale === whole ? null : whole;
    this.moved = false;
    this.place();
  }

  pan(dx: number, dy: number): void {
    this.at.x += dx;
    this.at.y += dy;
    this.moved = true;
    this.place();
  }

  private node(ref: string): Element | null {
    return this.drawing.querySelector(`[data-ref="${CSS.escape(ref)}"]`);
  }

  private wholeScale(): number {
    const { width, height } = this.size;
    return Math.min(1, (this.el.clientWidth - 2 * PAD) / width, (this.room() - 2 * PAD) / height);
  }

  /** Shrinks somewhat if that shows the whole tree, or at least its whole width. */
  private readingScale(): number {
    const across = Math.min(1, (this.el.clientWidth - 2 * PAD) / this.size.width);
    return this.wholeScale() >= 0.65 ? this.wholeScale() : Math.max(across, READABLE);
  }

  private reveal(ref: string): void {
    const box = this.node(ref)?.getBoundingClientRect();
    const frame = this.el.getBoundingClientRect();
    if (!box || !frame.width) return;
    const shift = (start: number, end: number) => (start > 0 ? start + 30 : end < 0 ? end - 30 : 0);
    const dx = shift(frame.left - box.left, frame.right - box.right);
    const dy = shift(frame.top - box.top, frame.bottom - box.bottom);
    if (dx || dy) this.pan(dx, dy);
  }

  private place(): void {
    const { el, at, size, tree } = this;
    if (!tree?.anchor || !el.clientWidth) return;
    at.scale = this.habits.scale ?? this.readingScale();
    const [width, height] = [size.width * at.scale, size.height * at.scale];
    const tall = Math.min(Math.max(height, size.height * READABLE) + 2 * PAD, this.room());
    el.style.height = `${Math.ceil(tall)}px`;
    const [roomX, roomY] = [el.clientWidth, el.clientHeight];
    if (!this.moved) {
      at.x = roomX / 2 - tree.anchor[0] * at.scale;
      at.y = roomY / 2 - tree.anchor[1] * at.scale;
    }
    const within = (value: number, room: number, length: number) =>
      length <= room ? (room - length) / 2 : clamp(value, room - length - PAD, PAD);
    at.x = within(at.x, roomX, width);
    at.y = within(at.y, roomY, height);
    const [x, y] = [Math.round(at.x), Math.round(at.y)];
    this.sheet.style.transform = `translate(${x}px, ${y}px) scale(${at.scale})`;
    const cut = { l: x < -2, r: x + width > roomX + 2, t: y < -2, b: y + height > roomY + 2 };
    for (const [side, is] of Object.entries(cut)) el.style.setProperty(`--${side}`, is ? "1" : "0");
    el.classList.toggle("stn-pannable", Object.values(cut).includes(true));
  }

  private listen(activate: (ref: string) => void): void {
    const { el } = this;
    let press: { x: number; y: number; dragged: boolean } | undefined;
    el.onpointerdown = (event) => {
      if (event.button === 0) press = { x: event.clientX, y: event.clientY, dragged: false };
    };
    el.onpointermove = (event) => {
      if (!press || !event.buttons) return;
      const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
      if (!press.dragged && Math.hypot(dx, dy) < 5) return;
      el.setPointerCapture(event.pointerId);
      press = { x: event.clientX, y: event.clientY, dragged: true };
      this.pan(dx, dy);
    };
    el.onclick = (event) => {
      const target = event.target as Element;
      const node = target.closest<SVGElement>("[data-ref]");
      if (!press?.dragged && !this.overlay.contains(target)) activate(node?.dataset.ref ?? "");
      press = undefined;
    };
    const onWheel = (event: WheelEvent) => {
      if (!(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      const frame = el.getBoundingClientRect();
      const factor = 2 ** (-clamp(event.deltaY, -40, 40) / 150);
      this.zoom(factor, event.clientX - frame.left, event.clientY - frame.top);
    };
    el.addEventListener("wheel", onWheel, { passive: false });
  }
}
