// Sends what the user changes to components/server/changes.py: one request at a time, so that they arrive in the order
// in which they were made, and never without a word if one is lost.
(() => {
  const PATIENCE_MILLISECONDS = 60000;
  const LOST = "The server did not answer, so your change may not have been saved. Try again.";
  const set = (id, props) => dash_clientside.set_props(id, props);
  const context = () => dash_clientside.callback_context;
  const go = address => set("destination", { data: { address, time: Date.now() } });
  const redraw = () => go(location.pathname + location.search);
  const make = (tag, props) => Object.assign(document.createElement(tag), props);

  // Outside the page, so that it outlasts a redrawing.
  function notify(message) {
    document.getElementById("notice")?.remove();
    if (!message) return;
    const notice = make("div", { id: "notice", className: "card notice", role: "alert" });
    notice.append(make("span", { textContent: message }), make("button", { textContent: "Close", onclick: () => notify() }));
    document.body.append(notice);
  }

  let queue = Promise.resolve();
  const inTurn = task => { queue = queue.then(task).catch(reportError); };

  async function post(id, action, message) {
    try {
      const response = await fetch(`${document.documentElement.dataset.prefix}change/${id}/${action}`, {
        method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(message),
        signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
      });
      if (response.ok) return await response.json();
      return { refused: response.headers.get("Content-Type")?.startsWith("text/plain") ? await response.text() : LOST, lost: true };
    } catch {
      return { refused: LOST, lost: true };
    }
  }

  async function change(id, action, message) {
    const answer = await post(id, action, message);
    notify(answer.refused);
    if (answer.stale) redraw();
    if (answer.next) go(answer.next);
    return answer;
  }

  document.addEventListener("click", event => {
    const sent = event.target.dataset?.change && JSON.parse(event.target.dataset.change);
    if (sent && event.detail < 2) inTurn(() => change(...sent));
  });

  // The preview. Its `base` is the reading that its form showed when last saved.
  let draft;

  function draftOf(place) {
    if (draft?.opened !== place.opened) {
      draft = { ...place, design: place.base.design ?? {}, saving: 0, page: document.getElementById("confirm-import") };
    }
    return draft;
  }

  const designGrid = () => document.querySelector("#design-grid .ag-root") && dash_ag_grid.getApi("design-grid");

  // Read from the grid itself, whose events come too late for a click that ends an edit.
  function editDesign(before, action, condition, repeat) {
    const design = structuredClone(before), grid = designGrid();
    if (action === "confirm-import") grid?.stopEditing();
    grid?.forEachNode(node => {
      const row = node.data, enter = values => (design[row.file] = { ...design[row.file], ...values });
      for (const name of Object.keys(row.shown).filter(name => (row[name] ?? "") !== row.shown[name])) {
        enter({ [name]: (row.shown[name] = row[name] ?? "") });
      }
      if (!node.isSelected()) return;
      if (action === "bulk-set") enter({ ...(condition && { condition }), ...(repeat && { repeat }) });
      if (action === "bulk-drop" || action === "bulk-keep") enter({ left_out: action === "bulk-drop" });
    });
    if (action?.startsWith("bulk-")) grid?.deselectAll();
    return action === "bulk-reset" ? {} : design;
  }

  async function save(own, form) {
    const answer = await post(own.id, "edit", { base: own.base, form });
    own.saving--;
    if (!own.page.isConnected) return answer.refused && notify(answer.refused);
    own.unsaved = !!answer.refused;
    if (answer.stale || (!answer.refused && answer.drafts_saved !== own.saved + answer.changed)) return outdated(answer.refused);
    if (answer.refused) {
      own.confirming = false;
      const updates = { "status-message": { children: answer.refused } };
      return dash_clientside.amoeboid.drawImport({ state: answer.lost ? "failed" : "invalid", updates });
    }
    Object.assign(own, { base: answer.base, saved: answer.drafts_saved });
    set("import-tick", { data: Date.now() });
  }

  function outdated(message) {
    draft.confirming = false;
    notify(message ?? "The page was brought up to date with changes from another tab, or from a lost request. Check it.");
    redraw();
  }

  // A disabled button would swallow the click that ends the typing.
  document.addEventListener("input", () => draft?.page.isConnected && set("confirm-import", { disabled: false }));

  // The list of datasets. Each control's `held` is the value that the server last reported.
  const held = new WeakMap();
  const sameItems = (first, second) => first.length === second.length && first.every(item => second.includes(item));

  function rowOf(id) {
    const row = document.querySelector(`[data-row="${id}"]`);
    const drawn = JSON.parse(row.dataset.held);
    if (!held.has(row)) held.set(row, { ...drawn, asked: drawn.shared_with, waiting: 0, element: row });
    return [held.get(row), text => (row.querySelector(".saved").textContent = text)];
  }

  // Another tab may have changed who has access.
  document.addEventListener("visibilitychange", () => inTurn(() => {
    if (document.hidden || !document.querySelector("[data-row]") || document.querySelector(".upload-state progress")) return;
    set("visit", { data: { path: location.pathname, query: location.search, number: Date.now() } });
  }));

  const changedControls = () => context().inputs_list[0].filter(({ id }) =>
    context().triggered.some(({ prop_id }) => prop_id.includes(Object.values(id)[0])));

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.changes = {
    notify,

    // A refusal goes to `say`, so that the dialog keeps what was typed.
    restyle: (id, message, say) => inTurn(async () => {
      const answer = await post(id, "restyle", message);
      if (answer.refused && !answer.stale) return say(answer.refused);
      notify(answer.refused);
      redraw();
    }),

    notify,
    // For a page that stays where it is, whatever the answer's `next`.
    send: (id, action, message) => new Promise(resolve => inTurn(async () => {
      const answer = await post(id, action, message);
      notify(answer.refused);
      if (answer.stale) redraw();
      resolve(answer);
    })),

    editDraft(...values) {
      const [condition, repeat, place] = values.slice(-3), [controls, roles, sides] = context().inputs_list;
      const own = draftOf(place), pressed = context().triggered.map(({ prop_id }) => prop_id.split(".")[0]);
      const button = pressed.find(id => id === "confirm-import" || id.startsWith("bulk-"));
      const design = (own.design = editDesign(own.design, button, condition, repeat));
      own.confirming ||= button === "confirm-import";
      own.saving++;
      inTurn(() => save(own, { controls, roles, sides, design }));
    },

    drawDraft(view, place) {
      const own = view && document.getElementById("live") && draftOf(place);
      if (!own || !own.page.isConnected || own.saving || own.unsaved || view.saved < own.saved) return;
      if (view.saved > own.saved) return outdated();
      dash_clientside.amoeboid.drawImport(view);
      if (view.pending) return;
      set("confirm-import", { disabled: !view.usable });
      if (own.confirming && view.usable) inTurn(() => change(own.id, "commit", { job: view.job }));
      own.confirming = false;
    },

    discardDraft(_clicks, place) {
      const own = draftOf(place);
      inTurn(() => change(own.id, "discard", { seen: own.saved }));
    },

    applyForm(cleaningClicks, groupsClicks, _values, place, seen) {
      if (!cleaningClicks && !groupsClicks) return;
      const controls = context().states_list[0];
      inTurn(() => change(place.data, place.name, { controls, seen }));
    },

    rename() {
      for (const { id, value } of changedControls()) {
        const [row, say] = rowOf(id.rename);
        inTurn(async () => {
          if (value === row.name) return;
          const answer = await change(id.rename, "rename", { base: row.name, name: value ?? "" });
          say(answer.refused ? "Not saved" : "Saved");
          row.name = answer.name ?? row.name;
          if (row.element.isConnected) set(id, { value: row.name });
        });
      }
    },

    share() {
      for (const { id, value } of changedControls()) {
        const [row, say] = rowOf(id.share), before = row.asked, wanted = value ?? [];
        if (sameItems(before, wanted)) continue;
        const add = wanted.filter(user => !before.includes(user)), remove = before.filter(user => !wanted.includes(user));
        row.asked = wanted;
        row.waiting++;
        say("Saving…");
        inTurn(async () => {
          const answer = await change(id.share, "share", { add, remove });
          // Without an answer, the list shows everyone who may have access.
          row.shared_with = answer.shared_with ?? [...new Set([...row.shared_with, ...(answer.lost ? add : [])])];
          row.failure ??= answer.refused;
          if (--row.waiting) return;
          notify(row.failure);
          say(row.failure ? "Not saved" : "Saved");
          row.failure = undefined;
          if (row.element.isConnected) set(id, { value: (row.asked = row.shared_with) });
        });
      }
    },
  };
})();
