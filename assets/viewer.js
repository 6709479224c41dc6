// The viewer's page: it fetches what components/pages/viewer.py names, and ties the pointer and the buttons to a Stage.
(() => {
  const AHEAD = 3, KEPT_FRAMES = 12, RETRY_MILLISECONDS = 2000, DRAG_PIXELS = 4;
  const CAMERA = ["zoom", "x", "y", "turn", "tilt"], OBLIQUE = { turn: 25, tilt: 55 };
  const set = (id, props) => dash_clientside.set_props(id, props);
  const go = address => set("destination", { data: { address, time: Date.now() } });
  const byId = id => document.getElementById(id);
  const button = action => document.querySelector(`[data-viewer="${action}"]`);
  const cells = amount => `${amount.toLocaleString("en")} cell${amount === 1 ? "" : "s"}`;
  // A change to the dataset draws the page anew. This is what the new page has to say about it.
  let lastChange = null;
  let viewer = null;

  class Viewer {
    frames = new Map();
    lassoing = false;
    recording = null;
    pointer = null;

    constructor(place) {
      Object.assign(this, { place, canvas: byId("viewer-canvas"), change: lastChange });
      lastChange = null;
      this.timeline = Object.assign(Timeline.of("viewer", moment => this.show(moment)), { onRest: () => this.rest() });
      for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel", "wheel", "keydown"]) {
        this.canvas.addEventListener(type, event => this.stage && this[type](event), { passive: false });
      }
      new ResizeObserver(() => this.redraw()).observe(this.canvas);
      this.say(this.change?.words);
    }

    say(words) {
      byId("viewer-message").textContent = words ?? (this.stage?.selected.size ? `${cells(this.stage.selected.size)} selected` : "");
      const tools = this.stage?.drawing ? "drawing" : this.stage?.selected.size ? "picking" : "general";
      for (const name of ["drawing", "picking", "general"]) byId(`viewer-${name}`).hidden = name !== tools;
      button("lasso").style.display = tools === "drawing" ? "none" : "";
      button("undo").hidden = !this.change || words !== this.change.words;
    }

    // Until what `wanted` names has arrived, the old picture is dimmed like any result that is out of date.
    async open(wanted) {
      const live = this.canvas.closest(".viewer"), before = this.shown, same = part => before?.[part] === wanted[part];
      const outdated = () => this.wanted !== wanted || !this.canvas.isConnected;
      this.wanted = wanted;
      if (!same("movie") || !same("colours")) {
        live.dataset.state = "running";
        this.status("Loading the movie");
      }
      try {
        const [movie, colouring] = await Promise.all([
          same("movie") ? this.stage.movie : Stage.load(wanted.movie),
          same("colours") ? this.stage.colouring : Stage.load(wanted.colours),
        ]);
        if (outdated()) return;
        if (this.recording) this.recording.stopped = true;
        if (!same("frame")) this.frames.clear();
        if (!same("movie")) this.begin(movie, wanted);
        const cell = movie.cells.indexOf(wanted.cell), { starts, moment } = movie, { stage, timeline } = this;
        // A cell that is named, not clicked, may not be in the frame that is shown.
        const absent = cell >= 0 && (timeline.moment < moment[starts[cell]] || timeline.moment > moment[starts[cell + 1] - 1]);
        if (absent && before && !same("cell") && cell !== stage.cell) timeline.moment = moment[starts[cell + 1] - 1];
        if (!same("tail")) stage.mostLinks = 0;
        if (!same("frame")) stage.field = null;
        Object.assign(stage, { colouring, cell, tail: wanted.tail, onImages: wanted.onImages });
        timeline.rate = wanted.rate;
        button("attach").hidden = !wanted.owned || !!wanted.attached;
        button("start-drawing").hidden = !wanted.drawable;
        this.shown = wanted;
        await timeline.seek(timeline.moment);
        await this.show(timeline.moment);  // in case one was under way with the old settings
        // Images that have just been attached may not reach the frame that is shown.
        const attached = before && same("movie") && wanted.attached?.folder !== before.attached?.folder;
        if (attached && wanted.onImages && !stage.extras?.image && !outdated()) {
          await timeline.seek(Math.min(Stage.search(movie.frames, wanted.attached.base.first_frame ?? 0), movie.frames.length - 1));
        }
        if (outdated()) return;
        if (this.failed) return;
        live.dataset.state = "done";
        if (wanted.cell && !same("cell")) this.revealSeries();
        if (wanted.attached && !wanted.attached.base.pixel_size && before && !before.attached) byId("viewer-images").scrollIntoView();
      } catch (error) {
        if (!outdated()) this.fail(error);
      }
    }

    status(words) {
      this.failed = false;
      dash_clientside.amoeboid.drawViewer({ state: "running", updates: { "status-message": { children: words } } });
    }

    // Asking for the view again also mends what a change in another tab has outdated.
    fail(error) {
      if (!this.canvas.isConnected) return;
      this.status(`${error.message} Trying again…`);
      this.failed = true;
      this.frames.clear();
      this.timeline.toggle(false);
      clearTimeout(this.retry);
      this.retry = setTimeout(() => this.canvas.isConnected && set("viewer-tick", { data: Date.now() }), RETRY_MILLISECONDS);
    }

    begin(movie, wanted) {
      const before = this.stage, stage = (this.stage = new Stage(movie)), { frames, starts, moment } = movie;
      const cell = movie.cells.indexOf(wanted.cell), asked = before ? {} : this.place;
      const numbers = (asked.camera ?? "").split(",").map(Number);
      if (numbers.length === CAMERA.length && numbers.every(Number.isFinite) && numbers[0] > 0) {
        CAMERA.forEach((name, n) => (stage.camera[name] = n < 3 || stage.dimensions === 3 ? numbers[n] : 0));
      } else if (stage.dimensions === 3 && !wanted.onImages) Object.assign(stage.camera, OBLIQUE);
      // Without a frame in the address: where the chosen cell ends, or else where tails have their length.
      const usual = cell >= 0 ? frames[moment[starts[cell + 1] - 1]] : frames[0] + (wanted.onImages ? 0 : wanted.tail ?? 0);
      const frame = before?.movie.name === movie.name ? before.movie.frames[before.moment] : parseInt(asked.frame);
      this.timeline.load(frames.length, Math.min(Stage.search(frames, Number.isNaN(frame) ? usual : frame), frames.length - 1));
      button("above").hidden = stage.dimensions === 2;
      if (before) this.say();
    }

    extras(moment) {
      const { frame: address } = this.shown, { frames } = this.stage.movie;
      if (!address) return null;
      for (let n = 0; n <= (this.timeline.playing || this.recording ? AHEAD : 0); n++) {
        const frame = frames[(moment + n) % frames.length], loading = this.frames.get(frame) ?? Stage.load(`${address}&frame=${frame}`);
        loading.catch(() => {});  // it is reported when its turn comes
        this.frames.delete(frame);
        this.frames.set(frame, loading);
      }
      for (const frame of [...this.frames.keys()].slice(0, -KEPT_FRAMES)) this.frames.delete(frame);
      return this.frames.get(frames[moment]);
    }

    // Tracks, outlines and image change together.
    async show(moment) {
      const { stage, shown } = this;
      try {
        const extras = await this.extras(moment);
        if (shown !== this.shown || !this.canvas.isConnected) return;
        Object.assign(stage, { moment, extras, field: stage.field ?? extras?.box });
      } catch (error) {
        return this.fail(error);
      }
      this.timeline.clock.textContent = stage.caption;
      this.draw();
    }

    draw() {
      const { canvas, stage } = this, { clientWidth: width, clientHeight: height } = canvas;
      if (!stage?.colouring || !width) return;
      const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
      if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
      stage.draw(canvas, width, height, !!(this.timeline.playing || this.pointer || this.zooming));
      this.markSeries();
    }

    redraw() {
      this.request ??= requestAnimationFrame(() => {
        this.request = null;
        this.draw();
      });
    }

    // Once nothing moves, the picture gets its full detail, and the address says what it shows.
    rest() {
      clearTimeout(this.resting);
      this.resting = setTimeout(() => {
        if (!this.canvas.isConnected || !this.canvas.closest("#live") || !this.stage) return;
        const { camera, movie, moment, dimensions } = this.stage, query = new URLSearchParams(location.search);
        const untouched = dimensions === 2 && camera.zoom === 1 && !camera.x && !camera.y;
        const own = { frame: movie.frames[moment], ...(!untouched && { camera: CAMERA.map(name => +camera[name].toPrecision(5)).join() }) };
        ["frame", "camera"].forEach(name => query.delete(name));
        const text = `&${new URLSearchParams(own)}`.replaceAll("%2C", ",");
        this.canvas.closest("[data-query]").dataset.query = text;
        history.replaceState(null, "", `${location.pathname}?${query}${text}`);
        this.zooming = false;
        this.draw();
      }, 120);
    }

    async revealSeries() {
      const holder = byId("viewer-series");
      for (let waited = 0; waited < 100 && !this.seriesAxes().length; waited++) await new Promise(resolve => setTimeout(resolve, 30));
      // As far as shows the first row of panels, and not so far as to hide the movie.
      const hidden = holder.getBoundingClientRect().top + Math.min(holder.clientHeight, 255) - innerHeight;
      if (holder.isConnected && hidden > 0) scrollBy({ top: hidden, behavior: "smooth" });
      this.markSeries();
    }

    seriesAxes() {
      const plot = document.querySelector("#viewer-series .js-plotly-plot");
      return [...(plot?.querySelectorAll(".nsewdrag") ?? [])].map(area => {
        const axis = plot.layout[`xaxis${area.dataset.subplot.match(/^x(\d*)/)[1]}`];
        return { plot, box: area.getBoundingClientRect(), range: axis.range };
      });
    }

    // Lines laid over the figure, since Plotly takes longer to move one than a frame may.
    markSeries() {
      const { time } = this.stage, axes = this.seriesAxes();
      const card = axes[0]?.plot.closest(".card"), origin = card?.getBoundingClientRect();
      if (card && !axes[0].plot.marked) axes[0].plot.marked = axes[0].plot.on("plotly_afterplot", () => this.markSeries()) ?? true;
      const marks = [...(card?.querySelectorAll(".now") ?? [])];
      marks.splice(axes.length).forEach(mark => mark.remove());
      axes.forEach(({ box, range: [low, high] }, n) => {
        const mark = marks[n] ?? card.appendChild(Object.assign(document.createElement("div"), { className: "now" }));
        const share = (time - low) / (high - low);
        mark.hidden = !(share > -1e-6 && share < 1 + 1e-6);
        mark.style.cssText = `left: ${box.left - origin.left + share * box.width}px; top: ${box.top - origin.top}px; height: ${box.height}px`;
      });
    }

    seekInSeries({ clientX: x, clientY: y }) {
      const { frames, zeroFrame, timePerFrame } = this.stage.movie;
      for (const { box, range: [low, high] } of this.seriesAxes()) {
        if (x < box.left || x > box.right || y < box.top || y > box.bottom) continue;
        this.timeline.seek(Stage.search(frames, zeroFrame + Math.round((low + ((x - box.left) / box.width) * (high - low)) / timePerFrame)));
      }
    }

    pointerdown(event) {
      const { offsetX: x, offsetY: y } = event, lasso = this.shown.owned && (this.lassoing || event.shiftKey);
      const turning = this.stage.dimensions === 3 && !event.button && !event.ctrlKey && !event.metaKey;
      const drawing = !!this.stage.drawing && !event.button && !event.ctrlKey && !event.metaKey;
      this.pointer = { x, y, lasso: lasso && !drawing, turning, drawing, dragged: false };
      if (drawing) this.addVertex(x, y);
      this.canvas.setPointerCapture(event.pointerId);
      if (lasso) this.timeline.toggle(false);
    }

    pointermove({ offsetX: x, offsetY: y }) {
      const { pointer, stage } = this;
      if (!pointer) return;
      const right = x - pointer.x, down = y - pointer.y, { camera } = stage;
      if (!(pointer.dragged ||= Math.hypot(right, down) > DRAG_PIXELS)) return;
      if (pointer.drawing && stage.drawing) {
        if (stage.drawing.kind === "point" || Math.hypot(right, down) < DRAG_PIXELS) return;
        this.addVertex(x, y);
      } else if (pointer.lasso) (stage.lasso ??= [[pointer.x, pointer.y]]).push([x, y]);
      else if (pointer.turning) Object.assign(camera, { turn: (camera.turn - right / 2) % 360, tilt: Math.max(0, Math.min(camera.tilt - down / 2, 90)) });
      else Object.assign(camera, { x: camera.x - right / stage.scale, y: camera.y - down / stage.scale });
      Object.assign(pointer, { x, y });
      this.redraw();
    }

    pointerup({ offsetX: x, offsetY: y }) {
      const { pointer, stage } = this, cell = pointer && !pointer.dragged ? stage.cellAt(x, y) : -1;
      if (pointer?.lasso) {
        for (const inside of stage.lasso ? stage.cellsInside(stage.lasso) : []) stage.selected.add(inside);
        if (cell >= 0 && !stage.selected.delete(cell)) stage.selected.add(cell);
        this.say();
      } else if (pointer && !pointer.dragged && !pointer.drawing) {
        stage.cell = cell;
        set({ viewer: "cell" }, { value: stage.movie.cells[cell] ?? "" });
      }
      this.pointercancel();
    }

    pointercancel() {
      this.pointer = this.stage.lasso = null;
      this.redraw();
      this.rest();
    }

    // The wheel zooms once the movie has been clicked, so that it does not trap someone who scrolls past.
    wheel(event) {
      if (document.activeElement !== this.canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
    }

    zoom(factor, x = this.stage.width / 2, y = this.stage.height / 2) {
      const { stage } = this, { camera, width, height } = stage, zoom = Math.max(0.2, Math.min(camera.zoom * factor, 1000));
      const shift = (1 - camera.zoom / zoom) / stage.scale;
      Object.assign(camera, { zoom, x: camera.x + (x - width / 2) * shift, y: camera.y + (y - height / 2) * shift });
      stage.aim(width, height);
      this.zooming = true;
      this.redraw();
      this.rest();
    }

    keydown(event) {
      const { timeline } = this, action = {
        " ": () => timeline.toggle(),
        ArrowLeft: () => timeline.seek(timeline.moment - 1),
        ArrowRight: () => timeline.seek(timeline.moment + 1),
        "+": () => this.zoom(1.5),
        "-": () => this.zoom(1 / 1.5),
        Escape: () => (this.stage.drawing ? this["stop-drawing"]() : this.clear()),
        Backspace: () => this.stage.drawing?.vertices.pop() && this.redraw(),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }

    look(camera) {
      Object.assign(this.stage.camera, camera);
      this.redraw();
      this.rest();
    }

    send(action, message) {
      return dash_clientside.changes.send(this.place.data, action, { movie: this.stage.movie.name, seen: this.shown.seen, ...message });
    }

    // The page is drawn anew, since the strip above it counts the tracks.
    async revise(action, message, words, query = {}) {
      const { seen } = this.shown;
      if (this.revising) return;
      this.revising = true;
      this.revising = !(await this.send(action, message)).refused;
      if (!this.revising || !this.canvas.isConnected) return;
      const address = new URLSearchParams(location.search);
      lastChange = words && { words, seen, colour: address.get("colour") };
      for (const [name, value] of Object.entries(query)) value ? address.set(name, value) : address.delete(name);
      go(`${location.pathname}?${address}`);
    }

    async changeImages(action, message) {
      const answer = await this.send(action, { ...this.shown.attached, ...message });
      if (!answer.refused && this.canvas.isConnected) set("viewer-tick", { data: Date.now() });
      return answer;
    }

    addVertex(x, y) {
      this.stage.drawing.vertices.push(this.stage.placeAt(x, y));
      this.redraw();
    }

    saveDrawing(everywhere) {
      const { drawing: { kind, vertices }, movie: { centre } } = this.stage, name = byId("viewer-structure").value.trim();
      if (!vertices.length) return this.say("Click on the movie first.");
      const places = vertices.map(vertex => [0, 1].map(axis => +(vertex[axis] + centre[axis]).toPrecision(9)));
      this.revise("draw-structure", { name, kind, everywhere, vertices: places }, `Saved: ${name}.`);
    }

    addStructure(controls, everywhere, uploaded) {
      const add = async drop => {
        await this.revise("add-structure", { controls, everywhere, ...drop }, "Saved.", { as_read: false });
        if (this.revising) scrollTo(0, 0);
      };
      if (!uploaded) return add();
      const { choose, sendDrop } = dash_clientside.upload, state = document.querySelector("#structures .upload-state");
      choose({ multiple: true }, files =>
        sendDrop(state, files.map(file => ({ file, path: file.name })), () => this.place.data, (_id, drop) => add(drop).then(() => state.replaceChildren())));
    }

    get selectedNames() {
      return [...this.stage.selected].map(cell => this.stage.movie.cells[cell]);
    }

    // What the buttons do, under the names that they carry.

    fit() { this.look({ zoom: 1, x: 0, y: 0 }); }

    above() { this.look({ turn: 0, tilt: 0 }); }

    lasso() {
      button("lasso").ariaPressed = this.lassoing = !this.lassoing;
      this.canvas.style.cursor = this.lassoing ? "crosshair" : "";
      this.say(this.lassoing && !this.stage.selected.size ? "Draw round cells, or click them." : undefined);
    }

    clear() {
      this.stage.selected.clear();
      this.say();
      this.redraw();
    }

    "start-drawing"() {
      this.timeline.toggle(false);
      this.stage.drawing = { vertices: [] };
      this["draw-kind"](document.querySelector('[data-kind="polygon"]'));
      this.canvas.style.cursor = "crosshair";
      this.above();
    }

    "draw-kind"(pressed) {
      this.stage.drawing.kind = pressed.dataset.kind;
      for (const own of document.querySelectorAll("[data-kind]")) own.ariaPressed = own === pressed;
      this.say(pressed.dataset.kind === "point" ? "Click each point." : "Click corners, or drag.");
      this.redraw();
    }

    "stop-drawing"() {
      this.stage.drawing = null;
      this.canvas.style.cursor = this.lassoing ? "crosshair" : "";
      this.say();
      this.redraw();
    }

    "save-drawing"() { this.saveDrawing(false); }

    "save-everywhere"() { this.saveDrawing(true); }

    async "remove-structure"({ dataset: { name } }) {
      const measured = new URLSearchParams(location.search).get("colour")?.endsWith(`_to_${name}`);
      await this.revise("remove-structure", { name }, `Removed: ${name}.`, measured ? { colour: false } : {});
      if (this.revising) scrollTo(0, 0);
    }

    "leave-out"() {
      this.revise("leave-out", { cells: this.selectedNames }, `Saved: ${cells(this.stage.selected.size)} left out of every analysis.`);
    }

    "add-to-group"() {
      const group = byId("viewer-group").value.trim(), { colour } = button("add-to-group").dataset;
      const words = `Saved: ${cells(this.stage.selected.size)} added to “${group}”.`;
      this.revise("add-to-group", { cells: this.selectedNames, group }, words, { colour, as_read: false });
    }

    undo() {
      const { seen, colour } = this.change;
      this.revise("go-back", { to: seen, seen: this.place.seen }, null, { colour });
    }

    attach() {
      const { choose, sendDrop } = dash_clientside.upload, state = document.querySelector(".stage .upload-state");
      const movie = this.stage.movie.name;
      scrollTo(0, 0);
      choose({ multiple: true, accept: ".tif,.tiff" }, files =>
        sendDrop(state, files.map(file => ({ file, path: file.name })), () => this.place.data, async (_id, drop) => {
          const { refused } = await this.changeImages("attach-images", { ...drop, movie });
          dash_clientside.changes.notify();
          if (refused) throw new Error(refused);
          state.replaceChildren();
          if (!this.canvas.isConnected) return;
          this.say("The images are saved with the dataset.");
          this.above();
        }));
    }

    remove() { this.changeImages("remove-images"); }

    async export() {
      if (this.recording) return (this.recording.stopped = true);
      const { stage, shown, canvas } = this, { width, height, movie } = stage, { length } = movie.frames;
      const copy = Object.assign(new Stage(movie), stage, { camera: { ...stage.camera }, selected: new Set(), drawing: null, unhurried: true });
      const draw = async (moment, target) => {
        if ((recording.stopped ||= !canvas.isConnected)) return;
        this.say(`Writing frame ${moment + 1} of ${length}`);
        Object.assign(copy, { moment, extras: await this.extras(moment) }).draw(target, width, height);
      };
      const recording = (this.recording = new Recording()), own = button("export");
      this.timeline.toggle(false);
      own.textContent = "Cancel";
      const failure = await recording.save({ name: shown.file, shape: width / height, length, rate: shown.rate, draw }).catch(error => error);
      this.recording = null;
      own.textContent = "Export movie";
      if (canvas.isConnected) this.say(failure?.message ?? (recording.stopped ? "The export was cancelled." : "The movie was exported."));
    }
  }

  const current = () => (viewer?.canvas.isConnected && viewer.shown ? viewer : null);

  document.addEventListener("click", event => {
    const action = event.target.dataset?.viewer;
    if (action) current()?.[action](event.target);
    if (event.target.closest?.("#viewer-series")) current()?.seekInSeries(event);
  });
  document.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.id === "viewer-group" && current()?.["add-to-group"]());
  document.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.id === "viewer-structure" && current()?.["save-drawing"]());
  document.addEventListener("contextmenu", event => event.target.id === "viewer-canvas" && event.preventDefault());

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.viewer = {
    show(view, place) {
      if (!view || !document.querySelector("#live.viewer")) return;
      if (!viewer?.canvas.isConnected) viewer = new Viewer(place);
      dash_clientside.amoeboid.drawViewer(view);
      viewer.failed = false;
      if (view.stage) return void viewer.open(view.stage);
      viewer.wanted = null;
      viewer.timeline.toggle(false);
    },

    noCell: () => "",

    addStructure(clicks, _values, scope) {
      const { inputs_list: [{ id }], states_list: [controls] } = dash_clientside.callback_context;
      if (clicks) current()?.addStructure(controls, scope === "all", id === "upload-structure");
    },

    async place() {
      const { inputs_list: [controls], triggered } = dash_clientside.callback_context, own = current();
      if (!own?.shown.attached || triggered.length !== 1 || !controls.length) return;  // else the form has only been drawn
      if (!(await own.changeImages("place-images", { controls })).refused && own.canvas.isConnected) own.say("The images' place is saved.");
    },

    followClick() {
      const found = dash_clientside.callback_context.triggered[0]?.value?.points?.find(point => point.customdata)?.customdata;
      const data = new URLSearchParams(location.search).get("data");
      if (!found || !data || !document.querySelector(".board .exports")) return;
      if (byId("apply-cleaning")) return set("picked", { data: [...found] });
      const [movie, cell, frame] = found;
      go(`${document.documentElement.dataset.prefix}viewer?${new URLSearchParams({ data, movie, cell, ...(frame !== undefined && { frame }) })}`);
    },

    async drawStill() {
      await new Promise(requestAnimationFrame);
      const canvas = document.querySelector("canvas[data-still]");
      if (!canvas) return;
      const wanted = JSON.parse(canvas.dataset.still), { clientWidth: width, clientHeight: height } = canvas;
      try {
        const stage = new Stage(...await Promise.all([wanted.movie, wanted.colours].map(Stage.load))), { cells, starts, moment } = stage.movie;
        stage.cell = cells.indexOf(wanted.cell);
        Object.assign(stage, { tail: 0, moment: moment[starts[stage.cell + 1] - 1] });
        stage.frameCell(stage.cell, width, height);
        stage.draw(Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio }), width, height);
      } catch (error) {
        dash_clientside.changes.notify(error.message);
      }
    },
  };
})();
