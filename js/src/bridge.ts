/** How a workbench and the companion find each other, and what they can ask. Both import this. */

export const CALL = "st-notebook-companion";

/** `st_notebook/page/clicks.py` makes these. No source deletes the cell. */
export interface Edit {
  cell: string;
  source: string | null;
  was: string | null;
  after: string | null;
  run: boolean;
}

export interface Companion {
  /** Each code cell's id, with its text if that holds one of our magics. */
  cells(): [id: string, source: string][];
  /** Resolves when the cells have run. Rejects, having changed nothing, if one has been edited. */
  apply(edits: Edit[]): Promise<void>;
  /** What Shift+Enter would do, were the focus not in the workbench. */
  goOn(): void;
}

/** The companion of the notebook that `element` is in, if it has one. */
export function companionOf(element: Element): Companion | undefined {
  const detail: { companion?: Companion } = {};
  element.dispatchEvent(new CustomEvent(CALL, { bubbles: true, detail }));
  return detail.companion;
}
