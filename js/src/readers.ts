/** The lines of code that read a question's pick. Each leads to its cell. */

import { button, fill, glyph, h, whenChanged } from "./dom";
import type { Kernel, Reader } from "./model";

export class Readers {
  readonly el = h("p", { class: "stn-readers" });

  constructor(private kernel: Kernel) {}

  draw = whenChanged((readers: Reader[]) => {
    this.el.hidden = !readers.length;
    const links = readers.map(({ cell, line }) => {
      const link = button(line, () => this.kernel.companion?.reveal(cell), "stn-code");
      return Object.assign(link, {
        title: "Go to this code",
        ariaLabel: `Go to the code: ${line}`,
      });
    });
    fill(this.el, glyph("code"), h("small", {}, "Read by"), ...links);
  });
}
