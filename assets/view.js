// Draws the views that the server sends. The server always sends all of a view, and this swaps only what changed:
// replacing a page's graphs takes a second, and redrawing one takes a few milliseconds.
(() => {
  const POLL_MILLISECONDS = 120, CARD_PADDING = 30;
  const set = (id, props) => dash_clientside.set_props(typeof id === "string" && id[0] === "{" ? JSON.parse(id) : id, props);
  let visits = 0;
  let page;

  function forgetPage() {
    clearTimeout(page?.timer);
    page = { sent: new Map(), frames: new Map(), filled: new Map(), waiting: [], timer: null };
  }
  forgetPage();

  function update(id, props) {
    const key = JSON.stringify(id), text = JSON.stringify(props);
    if (page.sent.get(key) === text) return;
    page.sent.set(key, text);
    set(id, props);
  }

  // A copy of the component tree, with each holder's part inside it.
  function filled(node, parts) {
    if (Array.isArray(node)) return node.map(child => filled(child, parts));
    if (!node?.props) return node;
    return { ...node, props: { ...node.props, children: parts[node.props.id] ?? filled(node.props.children, parts) } };
  }

  const figureWidth = () => document.getElementById("sections").clientWidth - CARD_PADDING;

  const blank = style => ({ namespace: "dash_html_components", type: "Div", props: { style } });

  function fill([holder, part]) {
    const text = JSON.stringify(part), before = page.filled.get(holder);
    page.filled.set(holder, { part, text });
    if (before?.text === text) return;
    if (before?.part.type === "Graph") set(part.props.id, { figure: part.props.figure, style: part.props.style });
    else set(holder, { children: part });
  }

  // Resolves once the frame that shows `element()` has been painted.
  async function painted(element) {
    do await new Promise(requestAnimationFrame); while (!element());
    await new Promise(resolve => setTimeout(resolve));
  }

  async function fillInTurn(parts) {
    const own = page, sections = document.getElementById("sections"), outdated = () => own !== page || own.waiting !== parts;
    page.waiting = parts;
    sections.ariaBusy = true;
    for (const entry of parts) {
      await painted(() => outdated() || document.getElementById(entry[0]));
      if (outdated()) return;
      fill(entry);
    }
    sections.ariaBusy = false;
  }

  function drawSections(sections) {
    // Plotly measures and redraws a figure again after each change, unless it is told both its height and its width.
    for (const part of sections.flatMap(section => Object.values(section.parts))) {
      if (part.type === "Graph") part.props.figure.layout.width = figureWidth();
    }
    const shape = section => JSON.stringify(section.shape);
    const rebuild = sections.some(section => page.frames.get(section.key) !== shape(section));
    const parts = Object.assign({}, ...sections.map(section => section.parts));
    // A new page shows its answer at once, and then its figures and tables from the top down.
    const later = page.frames.size ? [] : Object.entries(parts).filter(([, part]) => part.props);
    for (const [holder, part] of later) parts[holder] = blank(part.props.style);
    if (rebuild) {
      page.frames = new Map(sections.map(section => [section.key, shape(section)]));
      page.filled = new Map(Object.entries(parts).map(([holder, part]) => [holder, { part, text: JSON.stringify(part) }]));
      set("sections", { children: sections.map(section => filled(section.frame, parts)) });
    } else {
      Object.entries(parts).forEach(fill);
    }
    fillInTurn(later);
    const wanted = new Set(sections.map(section => section.key));
    for (const key of page.frames.keys()) {
      const element = document.getElementById(`section-${key}`);
      if (element) element.hidden = !wanted.has(key);
    }
  }

  function draw(view, tick) {
    const live = document.getElementById("live");
    if (!view || !live) return;
    live.dataset.state = view.state;
    const ownQuery = live.querySelector("[data-query]")?.dataset.query ?? "";
    if (view.query !== undefined) history.replaceState(null, "", location.pathname + view.query + ownQuery);
    for (const [id, props] of Object.entries(view.updates)) update(id, props);
    if (view.answer) update("answer", { children: view.answer });
    if (view.sections) drawSections(view.sections);
    if (view.idle) live.querySelectorAll(".field").forEach(field => (field.hidden = view.idle.includes(field.dataset.option)));
    // Asking only after an answer means that a slow server is never asked twice at once.
    clearTimeout(page.timer);
    if (view.pending) page.timer = setTimeout(() => set(tick, { data: Date.now() }), POLL_MILLISECONDS);
  }

  const triggeredValue = () => dash_clientside.callback_context.triggered[0]?.value;
  const triggeredId = () => dash_clientside.callback_context.triggered_id;

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.amoeboid = {
    drawBoard: view => draw(view, "board-tick"),
    drawImport: view => draw(view, "import-tick"),
    drawReport: view => draw(view, "report-tick"),

    visit(href, destination) {
      if (triggeredId() === "destination" && destination?.address) {
        history.pushState(null, "", destination.address);
        if (location.href !== href) {  // dcc.Location must learn of it, or a link back to `href` would do nothing
          setTimeout(() => dispatchEvent(new PopStateEvent("popstate")));
          return dash_clientside.no_update;
        }
      }
      forgetPage();
      set("popup", { children: null });
      const live = document.getElementById("live");
      if (live) Object.assign(live, { id: "", inert: true });  // late answers for the old page must not land
      scrollTo(0, 0);
      return { path: location.pathname, query: location.search, number: ++visits };
    },

    pickCell() {
      const cell = triggeredValue()?.points?.find(point => point.customdata)?.customdata;
      if (cell && document.querySelector(".board .exports")) set("picked", { data: [...cell] });
    },

    addZone() {
      const box = triggeredId()?.graph === "zones" && triggeredValue()?.shapes?.findLast(shape => shape.type === "rect");
      if (!box) return;
      const xs = [box.x0, box.x1], ys = [box.y0, box.y1];
      const corners = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)].map(v => +v.toPrecision(5));
      const before = document.querySelector("[data-option=zones] input").value;
      set({ option: "zones" }, { value: [before, corners.join(",")].filter(Boolean).join(";") });
    },

    pickByHand([option, key], leftOut, kept, choices) {
      const options = choices.some(choice => choice.value === key) ? choices : [...choices, { label: key, value: key }];
      for (const [name, keys] of [["left_out", leftOut], ["kept", kept]]) {
        const others = (keys ?? []).filter(other => other !== key);
        set({ option: name }, { options, value: name === option ? [...others, key] : others });
      }
      set("popup", { children: null });
    },
  };

  window.dashAgGridFunctions = {
    fourDigits(value) {
      if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
      return Math.abs(value) < 1e-3 ? value.toExponential(2) : String(Number(value.toPrecision(4)));
    },
  };

  document.addEventListener("toggle", event => {
    if (!event.target.dataset?.fold || !event.target.open) return;
    const opened = [...document.querySelectorAll("details[data-fold][open]")].map(fold => fold.dataset.fold);
    update("opened", { data: opened });
  }, true);

  document.addEventListener("click", event => {
    const { confirm: question, fill, pick, close, export: kind } = event.target.dataset ?? {};
    if (question && !confirm(question)) event.stopPropagation();
    if (fill) set(JSON.parse(fill)[0], { value: JSON.parse(fill)[1] });
    if (pick) set("hand-picked", { data: JSON.parse(pick) });
    if (close) set(close, { children: null });
    if (kind) {
      const query = new URLSearchParams(location.search);
      if (document.querySelector("#figure-width input:checked")?.value === "single") query.set("figure_width", "single");
      event.target.search = query;
    }
    document.querySelectorAll("details.menu[open]").forEach(menu => event.target.closest("summary, #figure-width") || (menu.open = false));
  }, true);

  // When a log-in has ended, reloading leads to the form and back here.
  const plainFetch = window.fetch;
  window.fetch = (...request) => plainFetch(...request).then(response => (response.status === 401 && location.reload(), response));

  addEventListener("resize", () => {
    for (const plot of document.querySelectorAll("#sections .js-plotly-plot")) Plotly.relayout(plot, { width: figureWidth() });
  });

  document.addEventListener("keydown", event => {
    if (event.key === "Escape") set("popup", { children: null });
    // The box beside a slider reports its value only when it loses the focus.
    if (event.key === "Enter" && event.target.matches(".dash-range-slider-input")) {
      event.target.blur();
      event.target.focus();
    }
  });
})();
