"use strict";(self.rspackChunkst_notebook_widget=self.rspackChunkst_notebook_widget||[]).push([[0],{2(t,e,n){n.r(e);var o=n(3),i=n(4),s=n(5),r=n(6),a=n(7),d=n(8),l=n(9),c=n(10),h=n(11),u="st-notebook-companion",p="application/vnd.st-notebook.steps+json",g="application/vnd.jupyter.widget-view+json";function m(t){return[...t.cells].filter(t=>"code"===t.type)}function f(t,e){let n=t.outputs.length-1;for(;n>=0&&!(e in t.outputs.get(n).data);)n--;return n}function w(t,e,n,o){let i=t.sharedModel.getOutputs(),s=i.findLastIndex(({data:t})=>void 0!==t&&n(t)),r=i[s];if(!r)return;let a=o&&{...r,data:o(r.data)};e?t.sharedModel.setOutputs(i.toSpliced(s,1,...a?[a]:[])):a?t.outputs.set(s,a):t.sharedModel.updateOutputs(s,s+1,[])}var k=new d.LabIcon({name:"st-notebook:tree",svgstr:`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><g class="jp-icon3" fill="#616161">
    <circle cx="7" cy="4.5" r="3"/><circle cx="7" cy="19.5" r="3"/><circle cx="18" cy="13" r="3"/>
    <path d="M6 5h2v4a3 3 0 0 0 3 3h6v2h-6a5 5 0 0 1-3-1v6H6z"/></g></svg>`}),v=class extends l.Panel{constructor(t,e){super(),this.current=t,this.onToggle=e,this.id="st-notebook-dock",this.addClass("stn-dock"),Object.assign(this.title,{icon:k,caption:"Thought workbench"}),this.waiting.node.textContent="Run %load_ext st_notebook in a notebook, and its tree appears here.",this.addWidget(this.waiting)}current;onToggle;shown;waiting=new l.Widget({node:document.createElement("p")});get isOpen(){return this.isVisible}refresh(){let[t,e]=this.current(),n=this.isOpen?e:void 0;if(n===this.shown||(this.shown=n,this.widgets[1]?.dispose(),this.waiting.setHidden(!!(t&&n)),!t||!n))return;let o=t.content.rendermime.createRenderer(g);this.addWidget(o),o.renderModel(new a.MimeModel({data:structuredClone(n),trusted:!0}))}async focusTree(){for(let t=0;t<120&&!this.node.querySelector(".stn-view");t++)await new Promise(requestAnimationFrame);this.node.querySelector(".stn-view")?.focus()}onAfterShow(){queueMicrotask(this.onToggle)}onAfterHide(){queueMicrotask(this.onToggle)}onAfterAttach(){queueMicrotask(this.onToggle)}onAfterDetach(){queueMicrotask(this.onToggle)}};function x(t,e={},...n){let o=document.createElement(t);for(let[t,n]of Object.entries(e))o.setAttribute(t,n);return b(o,...n)}function b(t,...e){return t.replaceChildren(...e.filter(t=>!!t)),t}var y=t=>String(t["text/html"]).includes('"stn-behind '),C=class{constructor(t){this.model=t}model;said=new Map;behind=new Map;notebooks=new Map;show(t,e){this.notebooks.set(t,e),t.disposed.connect(()=>this.notebooks.delete(t))}forget(){this.said.clear(),this.behind.clear(),this.draw()}hear(t,e,n){for(let[e,n]of Object.entries(t))this.said.set(e,n);for(let t of m(this.model).filter(({id:t})=>t in e)){let o=e[t.id]?.data,i=e[t.id]?.hasRun||t.executionCount||t.outputs.length>0;this.behind.set(t.id,i&&o?.["text/plain"]||""),n&&(w(t,!!this.model.collaborative,y),o&&i&&t.outputs.add({output_type:"display_data",data:o,metadata:{}}))}this.draw()}draw(){for(let[t,e]of this.notebooks){let n=!0;for(let{model:o,node:i}of t.widgets){let t=this.said.get(o.id),s="code"===o.type&&this.ranUnder(o),r=t?"own":s&&(n?"first":"further"),a=t||s&&(n?s:"Ran under another pick");n&&="first"!==r;let d=i.querySelector(":scope > .stn-mark");if(d?.dataset.kind===r&&d?.firstChild?.textContent===a||(d?.remove(),!(r&&a)))continue;let l="first"===r&&function(t,e,n="stn-quiet"){let o=x("button",{type:"button",class:n},t);return o.onclick=e,o}("Run again",e,"");l&&(l.title="Restart the kernel, and run all cells");let c=x("p",{class:"stn-mark",role:"status","data-kind":r});i.append(b(c,x("span",{},a),l))}}}ranUnder(t){let e=Array.from({length:t.outputs.length},(e,n)=>t.outputs.get(n).data),n=[e.findLast(y)?.["text/plain"]??""].flat().join("");return(this.behind.get(t.id)??n).trim()}},j="st_notebook",M=class{constructor(t,e){this.context=t,this.dock=e;let n=t.sessionContext;this.marks=new C(t.model),t.ready.then(()=>this.marks.draw()),n.kernelChanged.connect(()=>this.connect()),n.statusChanged.connect((t,e)=>{(e.includes("restarting")||"dead"===e)&&this.forget()}),t.model.cells.changed.connect(()=>this.changed()),t.pathChanged.connect(()=>this.changed()),this.connect()}context;dock;comm;who=Math.random().toString(36).slice(2);views=0;rewritten=0;told=new Set;sources=new Map;marks;batch;needsOrder=!1;changing=!1;active="";isAdvancing=!1;docked;get isConnected(){return void 0!==this.comm&&!this.comm.isDisposed}get isShared(){return!!this.context.model.collaborative}show(t,e){this.marks.show(t,e),t.node.addEventListener("focusout",()=>this.tellOfEdits()),t.activeCellChanged.connect(()=>{if(this.isAdvancing)return;let e=t.widgets.slice(0,t.activeCellIndex+1);this.active=e.findLast(({model:t})=>"code"===t.type)?.model.id??"",this.changed()})}beforeRunning(t){if(this.active=t.id,this.isAdvancing=!0,setTimeout(()=>{this.isAdvancing=!1}),void 0===this.batch&&(this.tellOfEdits(),this.batch=this.isUsed()?this.view():null,this.needsOrder=!0,queueMicrotask(()=>{this.batch=void 0}),setTimeout(()=>this.marks.draw())),!this.batch)return;this.told.add(t.id);let{order:e,...n}=this.batch;t.setMetadata(j,this.needsOrder?{...n,order:e}:n),this.needsOrder&&=!/^\s*%%?think/m.test(t.sharedModel.getSource()),queueMicrotask(()=>t.deleteMetadata(j))}isUsed(){return this.isConnected||m(this.context.model).some(t=>/st_notebook|%think/.test(t.sharedModel.getSource()))}view(){let t=m(this.context.model).map(t=>t.id),{who:e,rewritten:n,active:o}=this,[i,s]=[this.context.path,this.dock.isOpen];return{who:e,number:++this.views,path:i,order:t,rewritten:n,active:o,docked:s,shared:this.isShared}}forget(){this.comm=this.docked=void 0,this.dock.refresh(),this.rewritten=0,this.told.clear(),this.sources.clear(),this.marks.forget()}connect(){let t=this.context.sessionContext.session?.kernel;this.forget(),t?.handleComms&&(t.registerCommTarget(j,t=>this.listen(t)),this.rejoin(t))}async rejoin(t){if(await this.context.ready,!this.isUsed())return;let e=await t.requestCommInfo({target_name:j}).catch(()=>void 0),[n]=e?.content.status==="ok"?Object.keys(e.content.comms):[];n&&!t.hasComm(n)&&this.listen(t.createComm(j,n))}listen(t){this.comm=t,this.sources.clear(),this.marks.forget(),t.onMsg=({content:t})=>this.hear(t.data),t.onClose=()=>this.forget(),this.send({hello:!0})}changed(){this.changing||(this.changing=!0,queueMicrotask(()=>{this.changing=!1,this.send({}),this.marks.draw()}))}edited(){let t=t=>this.sources.get(t.id)!==t.sharedModel.getSource();return m(this.context.model).filter(t)}tellOfEdits(){this.isConnected&&this.edited().length&&this.send({})}send(t){if(!this.isConnected)return;let[e,n]=[{sources:[],outputs:[]},0],o=(t,o)=>{let i=JSON.stringify(o).length;n&&n+i>2097152&&(this.comm?.send({...this.view(),...e}),[e,n]=[{sources:[],outputs:[]},0]),e[t].push(o),n+=i};for(let t of m(this.context.model)){let e=this.told.has(t.id)?-1:f(t,p);if(e<0)continue;let{data:n}=t.outputs.get(e),i=[n["text/plain"]??""].flat().join("");o("outputs",[t.id,t.sharedModel.getSource(),n[p],i]),this.told.add(t.id)}for(let t of this.edited())this.sources.set(t.id,t.sharedModel.getSource()),o("sources",[t.id,t.sharedModel.getSource()]);this.comm?.send({...this.view(),...t,...e})}hear(t){let e,{rewrite:n,steps:o,figure:i,output:s,dock:r,marks:a,lasting:d,live:l,blank:c}=t,h=(n??o??i??s??l)?.cell,u=t.to===this.who,g=h&&u?function(t,e){for(let n of t.cells)if(n.id===e&&"code"===n.type)return n}(this.context.model,h):void 0,m=t=>g&&w(g,this.isShared,t=>p in t,e=>({...e,...t}));n&&(this.rewritten=n.number,g&&function(t,e){let n=new Map(e),o=0;for(let e of t.sharedModel.getSource().split("\n")){let i=n.get(e)??e;i!==e&&t.sharedModel.updateSource(o,o+e.length,i),o+=i.length+1}}(g,n.lines)),o&&m({[p]:o.data}),i&&g&&(e=f(g,p))>=0&&String(g.outputs.get(e).data["text/html"]).includes("stn-out")&&m(i.data);let k=t=>g?.outputs.add({output_type:"display_data",data:t,metadata:{}});l&&k(l.data),s&&g&&f(g,p)>=0?s.isNewer&&m(s.data):s&&!this.isShared&&k(s.data),r&&(this.docked=r,this.dock.refresh()),c&&u&&this.blank(c),a&&this.marks.hear(a,d??{},u)}blank(t){let e=e=>e[g]?.model_id===t;for(let t of m(this.context.model))f(t,g)>=0&&w(t,this.isShared,e,()=>({"text/plain":""}))}};function S(t){for(let e=1;e<=Math.min(t.lines,20);e++){let n=t.line(e);if(/^\s*%%think(\s|$)/.test(n.text))return n.from;if(!/^\s*(#|$)/.test(n.text))return}}var O=h.EditorView.decorations.compute(["doc"],({doc:t})=>{let e=(t,e)=>h.Decoration.line({class:e}).range(t),n=S(t);if(void 0!==n)return h.Decoration.set(e(n,"stn-magic"));let o=t.sliceString(0,5e3).matchAll(/^[ \t]*%think\s/gm);return h.Decoration.set([...o].map(({index:t})=>e(t,"stn-verb")))}),A=`.stn-mark {
  display: flex;
  gap: 12px;
  align-items: center;
  justify-content: space-between;
  margin: 4px 0 2px calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));
  padding: 5px 10px;
  border-left: 3px solid var(--jp-warn-color1);
  border-radius: 0 6px 6px 0;
  background: color-mix(in srgb, var(--jp-warn-color1) 14%, transparent);
  color: var(--jp-ui-font-color0);
  font: var(--jp-ui-font-size1) / 1.4 var(--jp-ui-font-family);
  overflow-wrap: anywhere;
}
.stn-mark[data-kind="further"] {
  padding-block: 1px;
  color: var(--jp-ui-font-color1);
  font-size: calc(var(--jp-ui-font-size1) * 0.9);
}
.stn-mark > button {
  flex: none;
  padding: 3px 12px;
  border: 0;
  border-radius: 6px;
  background: var(--jp-brand-color1);
  color: var(--jp-ui-inverse-font-color1);
  font: inherit;
  font-weight: 600;
  cursor: pointer;
}
.jp-Cell:has(> .stn-mark) .jp-OutputArea-child:has(.stn-behind) {
  display: none;
}
/* What it shows is of another tree, or of another pick. */
.jp-Cell:has(> .stn-mark) .jp-OutputArea-child:not(:has(.stn, [role="alert"])) {
  opacity: 0.55;
}

/* A workbench that can't load, or has moved on. Saved figures say the same, for other viewers. */
.jp-OutputArea-child:has(.stn-out)
  + .jp-OutputArea-child:is(
    :has(> .lm-Panel):not(:has(> .lm-Panel > *)),
    :has([data-mime-type*="widget-view"]):not(:has(.stn)),
    :has(pre:empty)
  ) {
  display: none;
}

/* Notebook 7 takes the width from the panel around it. */
.stn-dock,
#jp-right-stack:has(.stn-dock:not(.lm-mod-hidden)) {
  --jp-sidebar-min-width: min(430px, 52vw);
  min-width: var(--jp-sidebar-min-width);
  background: var(--jp-layout-color1);
}
.stn-dock > p {
  margin: 24px;
  color: var(--jp-ui-font-color2);
  font: var(--jp-ui-font-size1) / 1.5 var(--jp-ui-font-family);
}
.stn-dock :has(.stn) {
  height: 100%;
  margin: 0;
}

.cm-editor.stn-thought .cm-line {
  font: var(--jp-content-font-size1) / 1.5 var(--jp-content-font-family);
}
.cm-editor.stn-thought .cm-line.stn-magic {
  color: var(--jp-content-font-color2);
  font: var(--jp-code-font-size) / 1.6 var(--jp-code-font-family);
}
/* A reason is not Python, whatever words it holds. */
.cm-editor .cm-line:is(.stn-verb, .stn-magic) span {
  color: inherit;
  font-style: normal;
  font-weight: normal;
}
`,E=class{constructor(t,e){this.panel=t,this.setDocked=e,t.content.activeCellChanged.connect(()=>{this.written=[]})}panel;setDocked;written=[];cells(){return m(this.panel.context.model).map(({id:t,sharedModel:e})=>{let n=e.getSource();return[t,/%think|picked\(/.test(n)?n:""]})}async apply(t){let{content:e,context:n}=this.panel,o=n.model.sharedModel;for(let{cell:e,was:n,after:i}of t){let t=o.cells[this.indexOf(i??e)];if(!t||null!==n&&t.getSource()!==n)throw Error("The cell for this has just changed, so nothing was written. Try again.")}let i=e.activeCell?.model.id??"";for(let{cell:e,run:i}of(this.asOneUndo(()=>{for(let{cell:e,source:n,after:i}of t)null===n?o.deleteCell(this.indexOf(e)):null===i?o.cells[this.indexOf(e)]?.setSource(n):this.insert(this.indexOf(i)+1,n,e)}),t))i||m(n.model).find(({id:t})=>t===e)?.clearExecution();let s=t.filter(t=>t.run&&null!==t.source),a=e.widgets.filter(({model:t})=>s.some(e=>e.cell===t.id));if(!a.length)return;let d=document.activeElement,l=r.NotebookActions.runCells(e,a,n.sessionContext);d?.focus({preventScroll:!0}),this.written=[i,...s.map(t=>t.cell)],await l}goOn(){let{content:t,sessionContext:e}=this.panel,n=Math.max(t.widgets.findIndex(({node:t})=>t.contains(document.activeElement)),...this.written.map(t=>this.indexOf(t)))+1;n>0&&(n===t.widgets.length&&this.insert(n,""),this.activate(n)),t.activeCell?.node.focus({preventScroll:!0}),r.NotebookActions.runAndAdvance(t,e)}async compose(t,e){let n=this.panel.content,{cells:o}=this.panel.context.model.sharedModel,i=t=>t?.cell_type==="code"&&"execution_count"in t&&t.execution_count&&/^(?!.*%think)./s.test(t.getSource()),s=o.findLastIndex(t=>t.getSource().includes("%load_ext st_notebook")),r=e?this.indexOf(e):Math.max(s,n.activeCellIndex-1),a=r<0?o.length:r+1;for(;i(o[a]);)a++;let d=o[a]?.cell_type==="code"&&!o[a]?.getSource().trim();this.asOneUndo(()=>d?o[a]?.setSource(`${t}
`):this.insert(a,`${t}
`)),this.activate(a);let l=n.activeCell;await this.scrollTo(a),await l?.ready,n.mode="edit",l?.editor?.focus(),l?.editor?.setCursorPosition({line:1,column:0})}reveal(t){let e=this.indexOf(t);if(e<0)return;let n=document.activeElement,o=()=>!this.panel.node.contains(n)&&n?.focus({preventScroll:!0});this.activate(e),o(),this.scrollTo(e).then(o)}async runAgain(){let{content:t,sessionContext:e}=this.panel;await e.restartKernel(),await e.ready,await r.NotebookActions.runCells(t,t.widgets,e)}interrupt(){this.panel.sessionContext.session?.kernel?.interrupt()}activate(t){this.panel.content.activeCellIndex=t,this.panel.content.deselectAll()}async scrollTo(t){await this.panel.content.scrollToItem(t,"center").catch(()=>void 0)}indexOf(t){return this.panel.context.model.sharedModel.cells.findIndex(e=>e.id===t)}insert(t,e,n){this.panel.context.model.sharedModel.insertCell(t,{cell_type:"code",id:n,source:e,metadata:{trusted:!0}})}asOneUndo(t){let{undoManager:e}=this.panel.context.model.sharedModel;e?.stopCapturing(),t(),e?.stopCapturing()}},_="st-notebook:open-dock",T={id:"st-notebook-companion:plugin",description:"Tells st_notebook the order of the cells, writes cells, and docks its workbench.",autoStart:!0,requires:[r.INotebookTracker],optional:[o.ILayoutRestorer,i.ICommandPalette],activate(t,e,n,o){document.head.append(Object.assign(document.createElement("style"),{textContent:A}));let i=new WeakMap,s=new WeakMap,a=new v(()=>[e.currentWidget,i.get(e.currentWidget??{})?.docked],()=>{for(let t of(a.refresh(),e.filter(()=>!0)))i.get(t)?.changed()});t.shell.add(a,"right",{rank:50}),n?.add(a,a.id),e.currentChanged.connect(()=>a.refresh());let d=t.shell,l=e=>{if(!e)return d.collapseRight();d.expandRight(a.id),t.shell.activateById(a.id),a.focusTree()};t.commands.addCommand(_,{label:"Go to the Thought Workbench",execute:()=>l(!0)}),t.commands.addKeyBinding({command:_,keys:["Accel ;"],selector:"body"}),o?.addItem({command:_,category:"Notebook Operations"});let c=(t,e)=>{t&&i.get(t)?.isConnected&&(e.detail.companion=s.get(t))};a.node.addEventListener(u,t=>c(e.currentWidget,t)),e.widgetAdded.connect((n,o)=>{let r=i.get(o.context)??new M(o.context,a);i.set(o.context,r).set(o.content,r).set(o,r);let h=new E(o,l);s.set(o,h),r.show(o.content,()=>h.runAgain()),Promise.all([t.restored,o.context.ready]).then(()=>{o.model?.getMetadata("st_notebook")?.dock&&e.currentWidget===o&&(d.expandRight(a.id),t.shell.activateById(a.id),t.shell.activateById(o.id))}),o.node.addEventListener(u,t=>c(o,t))}),r.NotebookActions.executionScheduled.connect((t,{notebook:e,cell:n})=>{i.get(e)?.beforeRunning(n.model)})}},I={id:"st-notebook-companion:prose",description:"Edits %%think cells as Markdown.",autoStart:!0,requires:[s.IEditorExtensionRegistry,s.IEditorLanguageRegistry],activate:(t,e,n)=>(async function(t,e){let n=await e.getLanguage("text/x-markdown"),o=[c.Prec.highest(n?.support?.language??[]),h.EditorView.lineWrapping,h.EditorView.editorAttributes.of({class:"stn-thought"})],i=[],s=t=>void 0===S(t)?i:o;t.addExtension({name:"st-notebook-companion:prose",factory({inline:t,model:e}){if(!t)return null;let n=new c.Compartment,o=c.EditorState.transactionExtender.of(({newDoc:t,startState:e})=>{let o=s(t);return n.get(e)===o?null:{effects:n.reconfigure(o)}}),i=s(c.EditorState.create({doc:e.sharedModel.getSource()}).doc);return{instance:()=>[n.of(i),o,O],reconfigure:()=>null}}})})(e,n)};n.d(e,{},{default:[T,I]})}}]);