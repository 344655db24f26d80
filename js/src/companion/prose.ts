/** Edits a `%%think` cell as wrapped Markdown, in the page's own font. */

import { Compartment, EditorState, type Extension, Prec, type Text } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import type { IEditorExtensionRegistry, IEditorLanguageRegistry } from "@jupyterlab/codemirror";

/** The line that holds `%%think`, which only comments may precede. */
function magicLine(text: Text): number | undefined {
  for (let number = 1; number <= Math.min(text.lines, 20); number++) {
    const line = text.line(number);
    if (/^\s*%%think(\s|$)/.test(line.text)) return line.from;
    if (!/^\s*(#|$)/.test(line.text)) return undefined;
  }
}

const magics = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const mark = (at: number, kind: string) => Decoration.line({ class: kind }).range(at);
  const at = magicLine(doc);
  if (at !== undefined) return Decoration.set(mark(at, "stn-magic"));
  const verbs = doc.sliceString(0, 5000).matchAll(/^[ \t]*%think\s/gm);
  return Decoration.set([...verbs].map(({ index }) => mark(index, "stn-verb")));
});

export async function editAsProse(
  extensions: IEditorExtensionRegistry,
  languages: IEditorLanguageRegistry,
): Promise<void> {
  const markdown = await languages.getLanguage("text/x-markdown");
  const prose: Extension = [
    // Without its keys, which would add a dash to the one that a person types for an option.
    Prec.highest(markdown?.support?.language ?? []),
    EditorView.lineWrapping,
    EditorView.editorAttributes.of({ class: "stn-thought" }),
  ];
  const none: Extension = [];
  const styleOf = (text: Text) => (magicLine(text) === undefined ? none : prose);
  extensions.addExtension({
    name: "st-notebook-companion:prose",
    factory({ inline, model }) {
      if (!inline) return null;
      const style = new Compartment();
      const follow = EditorState.transactionExtender.of(({ newDoc, startState }) => {
        const wanted = styleOf(newDoc);
        return style.get(startState) === wanted ? null : { effects: style.reconfigure(wanted) };
      });
      const first = styleOf(EditorState.create({ doc: model.sharedModel.getSource() }).doc);
      return { instance: () => [style.of(first), follow, magics], reconfigure: () => null };
    },
  });
}
