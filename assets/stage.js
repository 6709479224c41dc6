// Draws one moment of a movie on a 2-D canvas, which needs no graphics card. It knows nothing of the page around it.
// A moment is a place in `movie.frames`. As in an image, y points down; 3-D is seen without perspective.
class Stage {
  static #KINDS = { float32: Float32Array, float64: Float64Array, int32: Int32Array, uint8: Uint8Array };
  static #MARGIN = 24;
  static #HIGHLIGHT = "#e6007e";
  // Without a graphics card, a line of one pixel is drawn many times faster than a wider one.
  static #MOST_WIDE_LINKS = 4000;
  static #MOST_WIDE_OUTLINES = 200;
  static #MOST_ROUND_HEADS = 600;
  // While the picture moves, longer tails than this skip points.
  static #MOST_MOVING_LINKS = 60000;
  static #MOST_LINKS = 1000000;

  // An answer of components/server/viewing.py: its header, with the arrays in it.
  static async load(address) {
    const response = await fetch(address).catch(() => null), bytes = await response?.arrayBuffer().catch(() => null);
    const explained = bytes && response.headers.get("Content-Type")?.startsWith("text/plain");
    if (!bytes || !response.ok) throw new Error(explained ? new TextDecoder().decode(bytes) : "The server did not answer.");
    const length = new DataView(bytes).getUint32(0, true), padded = size => Math.ceil(size / 8) * 8;
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length)));
    let offset = padded(4 + length);
    for (const [name, kind, size] of header.arrays) {
      header[name] = new Stage.#KINDS[kind](bytes, offset, size);
      offset += padded(header[name].byteLength);
    }
    if (header.jpeg) header.image = await createImageBitmap(new Blob([header.jpeg], { type: "image/jpeg" }));
    return header;
  }

  // Whether (x, y) lies in a polygon of [x, y] corners.
  static encloses(polygon, x, y) {
    let inside = false;
    for (let n = 0, before = polygon.length - 1; n < polygon.length; before = n++) {
      const [x0, y0] = polygon[before], [x1, y1] = polygon[n];
      if (y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) inside = !inside;
    }
    return inside;
  }

  moment = 0;
  tail = null;  // in frames; null for whole tracks
  cell = -1;
  selected = new Set();
  extras = null;  // the moment's outlines and image
  onImages = false;
  field = null;  // [left, top, width, height] that an image has covered
  lasso = null;
  drawing = null;  // a structure that is being drawn: its kind, and its vertices as `position` has them
  unhurried = false;  // whether looks matter more than speed, as in an export
  // `x` and `y` are the point of the turned movie that is in the middle; angles are in degrees.
  camera = { zoom: 1, x: 0, y: 0, turn: 0, tilt: 0 };

  constructor(movie, colouring) {
    Object.assign(this, { movie, colouring, dimensions: movie.centre.length });
  }

  // The first of the rows or frames in [low, high) whose value is at least `least`.
  static search(values, least, low = 0, high = values.length) {
    while (low < high) {
      const middle = (low + high) >> 1;
      if (values[middle] < least) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // Sets `scale`, and the functions from a point of an array of coordinates to the canvas.
  aim(width, height) {
    const { zoom, x, y, turn, tilt } = this.camera, [reachX, reachY, reachZ = 0] = this.movie.reach, solid = this.dimensions === 3;
    const [left, top, wide, high] = this.field ?? [0, 0, 0, 0];
    const low = [Math.min(-reachX, left), Math.min(-reachY, top)], far = [Math.max(reachX, left + wide), Math.max(reachY, top + high)];
    const sizes = [far[0] - low[0], far[1] - low[1]], middle = [(far[0] + low[0]) / 2, (far[1] + low[1]) / 2];
    // The scale of a 3-D movie must not change as it turns.
    const needed = solid ? [Math.hypot(...sizes), Math.max(0.85 * Math.hypot(...sizes, 2 * reachZ), sizes[1])] : sizes;
    const room = [width, height].map(side => side - 2 * Stage.#MARGIN);
    const scale = (this.scale = zoom / (Math.max(needed[0] / room[0], needed[1] / room[1]) || 0.05));
    const [cos, sin, flat, steep] = [turn, tilt].flatMap(angle => [Math.cos, Math.sin].map(of => of((angle * Math.PI) / 180)));
    const [a, b, c, d, e] = [cos, -sin, sin * flat, cos * flat, -steep].map(part => part * scale);
    const x0 = width / 2 - x * scale - a * middle[0] - b * middle[1], y0 = height / 2 - y * scale - c * middle[0] - d * middle[1];
    const step = this.dimensions;
    this.across = (points, n) => x0 + a * points[n * step] + b * points[n * step + 1];
    this.down = (points, n) => y0 + c * points[n * step] + d * points[n * step + 1] + (solid ? e * points[n * step + 2] : 0);
    this.floor = [a, c, b, d, x0, y0 - e * reachZ];
    Object.assign(this, { width, height });
  }

  // The place in the movie under (x, y), when it is seen from above.
  placeAt(x, y) {
    const [, , , , x0, y0] = this.floor;
    return [(x - x0) / this.scale, (y - y0) / this.scale, 0].slice(0, this.dimensions);
  }

  // Fills the view with one cell's track.
  frameCell(cell, width, height) {
    const { starts, position } = this.movie, xs = [Infinity, -Infinity], ys = [Infinity, -Infinity];
    Object.assign(this.camera, { zoom: 1, x: 0, y: 0 });
    this.aim(width, height);
    for (let row = starts[cell]; row < starts[cell + 1]; row++) {
      for (const [ends, value] of [[xs, this.across(position, row)], [ys, this.down(position, row)]]) {
        ends[0] = Math.min(ends[0], value);
        ends[1] = Math.max(ends[1], value);
      }
    }
    const zoom = Math.max(1, Math.min(0.6 * width / (xs[1] - xs[0]), 0.6 * height / (ys[1] - ys[0]), 30));
    Object.assign(this.camera, { zoom, x: (xs[0] + xs[1] - width) / 2 / this.scale, y: (ys[0] + ys[1] - height) / 2 / this.scale });
  }

  // For each cell with something to show: its first and last row that are drawn, and its row in this moment or -1.
  stretches() {
    const { starts, moment, frames } = this.movie, found = [];
    const earliest = this.tail === null ? 0 : Stage.search(frames, frames[this.moment] - this.tail);
    for (let cell = 0; cell < starts.length - 1; cell++) {
      const start = starts[cell], end = starts[cell + 1];
      if (this.tail !== null && (moment[start] > this.moment || moment[end - 1] < earliest)) continue;
      const passed = Stage.search(moment, this.moment + 1, start, end) - 1, now = passed >= start && moment[passed] === this.moment ? passed : -1;
      const first = Stage.search(moment, earliest, start, end), last = this.tail === null ? end - 1 : passed;
      if (first <= last) found.push({ cell, first, last, now });
    }
    return found;
  }

  // Where each cell that is shown stands: where it is now, or else at the end of what is drawn of it.
  places() {
    const { position } = this.movie;
    return this.stretches().map(({ cell, last, now }) => {
      const row = now < 0 ? last : now;
      return { cell, present: now >= 0, x: this.across(position, row), y: this.down(position, row) };
    });
  }

  cellsInside(polygon) {
    return this.places().filter(({ x, y }) => Stage.encloses(polygon, x, y)).map(({ cell }) => cell);
  }

  // The cell whose dot is at (x, y), else the one whose outline holds it, else the one whose tail passes; or -1.
  cellAt(x, y) {
    const { position, starts: firstRows } = this.movie, stretches = this.stretches();
    const nearest = (rowsOf, reach) => {
      let found = -1;
      for (const stretch of stretches) {
        for (let [row, last] = rowsOf(stretch); row >= 0 && row <= last; row++) {
          const distance = Math.hypot(this.across(position, row) - x, this.down(position, row) - y);
          if (distance < reach) [found, reach] = [stretch.cell, distance];
        }
      }
      return found;
    };
    const dot = nearest(({ now }) => [now, now], 9), { rows = [], starts, corners } = this.extras ?? {};
    if (dot >= 0) return dot;
    const corner = n => [this.across(corners, n), this.down(corners, n)];
    const row = rows.find((_, n) => Stage.encloses(Array.from({ length: starts[n + 1] - starts[n] }, (_, k) => corner(starts[n] + k)), x, y));
    return row === undefined ? nearest(({ first, last }) => [first, last], 12) : Stage.search(firstRows, row + 1) - 1;
  }

  // Draws a picture of `width` by `height` over the whole canvas, whatever its number of pixels.
  draw(canvas, width, height, moving = false) {
    const pen = canvas.getContext("2d", { alpha: false }), ratio = canvas.width / width, stretches = this.stretches();
    this.aim(width, height);
    this.ink = this.onImages ? "white" : this.movie.theme.ink;
    this.paper = this.onImages ? "black" : "white";
    this.hairline = this.unhurried ? 1 : 1 / ratio;
    pen.setTransform(ratio, 0, 0, canvas.height / height, 0, 0);
    Object.assign(pen, { fillStyle: this.paper, globalAlpha: 1, lineJoin: "round", font: `13px ${this.movie.theme.font}` });
    pen.fillRect(0, 0, width, height);
    if (this.extras?.image) this.#image(pen);
    if (this.camera.tilt || this.camera.turn) this.#box(pen);
    pen.globalAlpha = this.cell < 0 ? 1 : 0.55;
    this.#tails(pen, stretches, moving);
    pen.globalAlpha = 1;
    if (this.extras?.rows) this.#outlines(pen, this.extras);
    this.#structures(pen, stretches);
    this.#heads(pen, stretches);
    if (this.cell >= 0) this.#chosenCell(pen);
    this.#selection(pen);
    this.#captions(pen);
    this.#legend(pen);
  }

  #image(pen) {
    const { image, box } = this.extras;
    pen.save();
    pen.transform(...this.floor);
    pen.imageSmoothingEnabled = (this.scale * box[2]) / image.width < 4;
    pen.drawImage(image, ...box);
    pen.restore();
  }

  #box(pen) {
    const corners = Array.from({ length: 24 }, (_, n) => this.movie.reach[n % 3] * ((Math.floor(n / 3) >> n % 3) & 1 ? 1 : -1));
    const place = n => [this.across(corners, n), this.down(corners, n)];
    Object.assign(pen, { strokeStyle: this.movie.theme.grey, fillStyle: this.ink, lineWidth: this.hairline, textAlign: "center" });
    pen.beginPath();
    for (let n = 0; n < 8; n++) {
      for (const along of [1, 2, 4].filter(bit => !(n & bit))) {
        pen.moveTo(...place(n));
        pen.lineTo(...place(n | along));
      }
    }
    pen.stroke();
    [..."xyz"].forEach((axis, n) => {
      const [x0, y0] = place(0), [x, y] = place(1 << n), length = Math.hypot(x - x0, y - y0);
      if (length > 12) pen.fillText(axis, x + (10 * (x - x0)) / length, y + (10 * (y - y0)) / length + 4);
    });
  }

  // One path for each colour: a stroke for each link would take far longer.
  #inColours(pen, build, paint) {
    const paths = [];
    build(shade => (paths[shade] ??= new Path2D()));
    paths.forEach((path, shade) => {
      pen.strokeStyle = pen.fillStyle = this.colouring.colours[shade];
      paint(path);
    });
  }

  #tails(pen, stretches, moving, width) {
    const { position } = this.movie, { shades } = this.colouring, { across, down } = this;
    const links = stretches.reduce((sum, { first, last }) => sum + last - first, 0);
    const stride = Math.ceil(links / (moving ? Stage.#MOST_MOVING_LINKS : Stage.#MOST_LINKS));
    // Judged by the longest tails, so that the width does not change as the movie plays.
    this.mostLinks = Math.max(links, this.mostLinks ?? 0);
    pen.lineWidth = width ?? (this.mostLinks > Stage.#MOST_WIDE_LINKS ? this.hairline : 1.75);
    this.#inColours(pen, pathOf => {
      for (const { first, last } of stretches) {
        let x = across(position, first), y = down(position, first), shade = -1, path;
        for (let row = first; row < last;) {
          if (shades[row] !== shade) (path = pathOf((shade = shades[row]))).moveTo(x, y);
          row = Math.min(row + stride, last);
          path.lineTo((x = across(position, row)), (y = down(position, row)));
        }
      }
    }, path => pen.stroke(path));
  }

  #outlines(pen, { rows, starts, corners }) {
    pen.lineWidth = rows.length > Stage.#MOST_WIDE_OUTLINES || this.dimensions === 3 ? this.hairline : 1.5;
    this.#inColours(pen, pathOf => rows.forEach((row, n) => {
      // Corners that fall close to the last one drawn cost time, and show nothing.
      const path = pathOf(this.colouring.shades[row]), last = starts[n + 1] - 1;
      let x = this.across(corners, last), y = this.down(corners, last);
      path.moveTo(x, y);
      for (let corner = starts[n]; corner <= last; corner++) {
        const nextX = this.across(corners, corner), nextY = this.down(corners, corner);
        if (corner === last || Math.abs(nextX - x) + Math.abs(nextY - y) > 2.5 * this.hairline) path.lineTo((x = nextX), (y = nextY));
      }
    }), path => pen.stroke(path));
  }

  #structures(pen, stretches) {
    const { position, structures } = this.movie, { across, down, dimensions, drawing } = this;
    const trace = (path, line, marked) => {
      for (let n = 0; n < line.length / dimensions; n++) path[n ? "lineTo" : "moveTo"](across(line, n), down(line, n));
      if (marked || line.length === dimensions) Stage.#circle(across(line, 0), down(line, 0), 5, path);
    };
    for (const { name, lines = [], cells, radius } of structures) {
      const path = new Path2D(), members = new Set(cells), rows = stretches.filter(({ cell, now }) => now >= 0 && members.has(cell));
      const size = Math.max(radius * this.scale, 7);
      for (const line of lines) trace(path, line);
      for (const { now } of rows) Stage.#circle(across(position, now), down(position, now), size, path);
      Object.assign(pen, { strokeStyle: this.ink, lineWidth: 1.5 }).stroke(path);
      if (lines.length) this.#write(pen, name, across(lines[0], 0) + 8, down(lines[0], 0) - 6);
      if (rows.length) this.#write(pen, name, across(position, rows[0].now) + size + 4, down(position, rows[0].now) - 6);
    }
    if (!drawing?.vertices.length) return;
    const path = new Path2D(), { kind, vertices } = drawing;
    if (kind === "point") vertices.forEach(vertex => trace(path, vertex));
    else trace(path, [...vertices, ...(kind === "polygon" ? [vertices[0]] : [])].flat(), true);
    Object.assign(pen, { strokeStyle: Stage.#HIGHLIGHT, lineWidth: 2 }).stroke(path);
  }

  #heads(pen, stretches) {
    const { position } = this.movie, { shades, colours } = this.colouring, byShade = [];
    for (const { now } of stretches) if (now >= 0) (byShade[shades[now]] ??= []).push(now);
    this.mostHeads = Math.max(byShade.flat().length, this.mostHeads ?? 0);
    const round = this.mostHeads <= Stage.#MOST_ROUND_HEADS || this.camera.zoom > 3, radius = this.extras?.rows ? 2 : round ? 3.5 : 2;
    byShade.forEach((rows, shade) => {
      pen.fillStyle = colours[shade];
      for (const row of rows) {
        const x = this.across(position, row), y = this.down(position, row);
        if (x < -radius || y < -radius || x > this.width + radius || y > this.height + radius) continue;
        if (round) pen.fill(Stage.#circle(x, y, radius));
        else pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      }
    });
  }

  static #circle(x, y, radius, path = new Path2D()) {
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
    return path;
  }

  #chosenCell(pen) {
    const { starts, moment, position, cells } = this.movie, first = starts[this.cell], last = starts[this.cell + 1] - 1;
    this.#tails(pen, [{ first, last }], false, 3);
    const row = Math.min(Stage.search(moment, this.moment, first, last + 1), last);
    const x = this.across(position, row), y = this.down(position, row);
    Object.assign(pen, { strokeStyle: this.ink, lineWidth: 2 });
    pen.setLineDash(moment[row] === this.moment ? [] : [3, 3]);  // it is not in this frame
    pen.stroke(Stage.#circle(x, y, 9));
    pen.setLineDash([]);
    this.#write(pen, cells[this.cell], x + 13, y - 8);
  }

  #selection(pen) {
    Object.assign(pen, { strokeStyle: Stage.#HIGHLIGHT, lineWidth: this.selected.size > Stage.#MOST_WIDE_OUTLINES ? this.hairline : 2 });
    const path = new Path2D();
    for (const { cell, x, y } of this.selected.size ? this.places() : []) if (this.selected.has(cell)) Stage.#circle(x, y, 6, path);
    this.lasso?.forEach(([x, y], n) => path[n ? "lineTo" : "moveTo"](x, y));
    if (this.lasso) path.closePath();
    pen.stroke(path);
  }

  #write(pen, text, x, y, textAlign = "left") {
    Object.assign(pen, { textAlign, fillStyle: this.ink, strokeStyle: this.paper, lineWidth: 3 });
    pen.strokeText(text, x, y, this.width / 2);
    pen.fillText(text, x, y, this.width / 2);
  }

  get caption() {
    return Timeline.caption(this.movie.frames[this.moment], this.time, this.movie.timeUnit);
  }

  get time() {
    const { frames, zeroFrame, timePerFrame } = this.movie;
    return (frames[this.moment] - zeroFrame) * timePerFrame;
  }

  #captions(pen) {
    this.#write(pen, this.caption + (this.onImages && !this.extras?.image ? " (no image)" : ""), 12, 22);
    if (!this.camera.tilt && !this.camera.turn) this.#write(pen, "x → y ↓", this.width - 12, this.height - 12, "right");
    const most = 130 / this.scale, power = 10 ** Math.floor(Math.log10(most));
    const length = Number(([5, 2, 1].find(digit => digit * power <= most) * power).toPrecision(1));
    this.#write(pen, `${length} ${this.movie.lengthUnit}`, 12, this.height - 22);
    pen.strokeRect(12, this.height - 16, length * this.scale, 4);
    pen.fillRect(12, this.height - 16, length * this.scale, 4);
  }

  #legend(pen) {
    const { colours, legend: { title, ends, entries } } = this.colouring, bar = 144;
    if (!title) return;
    const texts = [pen.measureText(title).width, ends ? bar : 0, ...entries.map(([name]) => pen.measureText(name).width + 16)];
    const wide = Math.min(Math.max(...texts), this.width / 2), left = this.width - wide - 12;
    Object.assign(pen, { fillStyle: this.paper, globalAlpha: 0.8 });
    pen.fillRect(left - 8, 4, wide + 16, 26 + (ends ? 30 : 0) + 18 * entries.length);
    pen.globalAlpha = 1;
    let y = 22;
    this.#write(pen, title, left, y);
    if (ends) {
      const ramp = colours.slice(0, -1);
      ramp.forEach((colour, n) => Object.assign(pen, { fillStyle: colour }).fillRect(left + (n * bar) / ramp.length, y + 6, bar / ramp.length + 0.5, 9));
      this.#write(pen, ends[0], left, (y += 30));
      this.#write(pen, ends[1], left + bar, y, "right");
    }
    for (const [name, colour] of entries) {
      this.#write(pen, name, left + 16, (y += 18));
      Object.assign(pen, { fillStyle: colour }).fillRect(left, y - 10, 10, 10);
    }
  }
}
