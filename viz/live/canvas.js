// Draws the frames that packing.py packs. Names are only ever set as text.

const DASHES = { dashed: [7, 5], dotted: [1.5, 5] };
const INK = "#222";

function make(tag, className, parent) {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  return element;
}

function ticks([low, high], most) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  const values = Array.from({ length: count }, (_, n) => Number(((first + n) * step).toPrecision(10)));
  return values.map((value) => [value, String(value)]);
}

function drawMarks(pen, { kind, colour, size }, x, y, toX, toY) {
  pen.strokeStyle = pen.fillStyle = colour;
  pen.lineWidth = kind === "ring" ? 2.5 : size;
  pen.lineCap = pen.lineJoin = "round";
  pen.setLineDash(DASHES[kind] ?? []);
  pen.globalAlpha = kind === "dots" && size < 5 ? 0.65 : 1;
  pen.beginPath();
  for (let n = 0, joined = false; n < x.length; n++) {
    const across = toX(x[n]), down = toY(y[n]);
    if (Number.isNaN(across + down)) joined = false;
    else if (kind === "dots" && size <= 2) pen.fillRect(across - size, down - size, 2 * size, 2 * size);
    else if (kind === "dots" || kind === "ring") {
      pen.moveTo(across + size, down);
      pen.arc(across, down, size, 0, 2 * Math.PI);
    } else {
      joined ? pen.lineTo(across, down) : pen.moveTo(across, down);
      joined = true;
    }
  }
  kind === "dots" || kind === "area" ? pen.fill() : pen.stroke();
  pen.globalAlpha = 1;
}

function drawImage(pen, [rows, columns], values, box) {
  const pixels = new ImageData(columns, rows);
  for (let n = 0; n < 4 * rows * columns; n++) {
    pixels.data[n] = n % 4 === 3 ? 255 : 255 * values[n - (n >> 2)];
  }
  const source = new OffscreenCanvas(columns, rows);
  source.getContext("2d").putImageData(pixels, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(source, box.left, box.top, box.width, box.height);
}

// Returns the height at which the plot may begin.
function drawHeading(pen, panel, width, em) {
  pen.textAlign = "left";
  pen.font = `600 ${1.08 * em}px sans-serif`;
  pen.fillText(panel.title, 0.5 * em, em, width - em);
  pen.font = `${em}px sans-serif`;
  let x = 0.5 * em, y = panel.keys.length ? 2.4 * em : em;
  const same = (value) => value;
  for (const [kind, colour, label] of panel.keys) {
    const room = 2.7 * em + pen.measureText(label).width;
    if (x > em && x + room > width + 0.5 * em) [x, y] = [0.5 * em, y + 1.25 * em];
    const point = ["dots", "ring", "area"].includes(kind);
    const look = { kind: kind === "area" ? "dots" : kind, colour, size: point ? 5 : 2.5 };
    drawMarks(pen, look, point ? [x + 0.9 * em] : [x, x + 1.5 * em], [y, y], same, same);
    pen.fillStyle = INK;
    pen.fillText(label, x + 1.9 * em, y);
    x += room;
  }
  return y + 1.1 * em;
}

function drawAxes(pen, panel, box, toX, toY, em) {
  const bottom = box.top + box.height;
  pen.setLineDash([]);
  pen.lineWidth = 1;
  pen.strokeStyle = "#e6e6e6";
  pen.textAlign = "right";
  for (const [value, text] of panel.ylabel ? ticks(panel.y, Math.max(3, box.height / (2.5 * em))) : []) {
    pen.strokeRect(box.left, toY(value), box.width, 0);
    pen.fillText(text, box.left - 0.4 * em, toY(value), 3.2 * em);
  }
  pen.textAlign = "center";
  const named = panel.xticks.map((text, n) => [n, text]);
  for (const [value, text] of named.length ? named : ticks(panel.x, Math.max(3, box.width / (4.5 * em)))) {
    pen.fillText(text, toX(value), bottom + em);
  }
  pen.strokeStyle = "#777";
  pen.strokeRect(box.left, bottom, box.width, 0);
  pen.fillText(panel.xlabel, box.left + box.width / 2, bottom + 2.2 * em);
  pen.save();
  pen.rotate(-Math.PI / 2);
  pen.fillText(panel.ylabel, -box.top - box.height / 2, 0.8 * em, box.height + 3 * em);
  pen.restore();
}

function plotBox(panel, width, height, top, em) {
  if (!panel.plain) {
    const left = panel.ylabel ? 5 * em : em;
    return { left, top, width: width - left - 1.6 * em, height: height - top - 3 * em };
  }
  const across = panel.x[1] - panel.x[0], up = panel.y[1] - panel.y[0];
  const scale = Math.min((width - em) / across, (height - top - em / 2) / up);
  const spare = height - top - scale * up;
  return { left: (width - scale * across) / 2, top: top + spare / 2, width: scale * across, height: scale * up };
}

// Returns a function that finds the organism at a point of the canvas.
function drawPanel(canvas, panel, numbers, em) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const ratio = window.devicePixelRatio;
  [canvas.width, canvas.height] = [width * ratio, height * ratio];
  canvas.setAttribute("aria-label", panel.title);
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  pen.textBaseline = "middle";
  pen.fillStyle = INK;
  const box = plotBox(panel, width, height, drawHeading(pen, panel, width, em), em);
  const toX = (x) => box.left + (box.width * (x - panel.x[0])) / (panel.x[1] - panel.x[0]);
  const toY = (y) => box.top + (box.height * (panel.y[1] - y)) / (panel.y[1] - panel.y[0]);
  if (!panel.plain) {
    drawAxes(pen, panel, box, toX, toY, em);
    pen.beginPath();
    pen.rect(box.left - 3, box.top - 3, box.width + 6, box.height + 6);
    pen.clip();
  }
  const read = (layer) => ["x", "y", "organisms"].map((name) => numbers.subarray(...layer[name]));
  for (const layer of panel.layers) {
    const [x, y] = read(layer);
    if (layer.kind === "image") drawImage(pen, layer.shape, x, box);
    else if (layer.kind === "text") {
      const half = pen.measureText(layer.label).width / 2;
      [pen.fillStyle, pen.textAlign] = [layer.colour, "center"];
      pen.fillText(layer.label, Math.max(half, Math.min(toX(x[0]), width - half)), toY(y[0]));
    } else drawMarks(pen, layer, x, y, toX, toY);
  }
  return (across, down) => {
    let found = 0, nearest = 15;
    for (const layer of panel.layers) {
      const [x, y, organisms] = read(layer);
      if (layer.kind === "image") {
        const row = Math.floor((layer.shape[0] * (down - box.top)) / box.height);
        const column = Math.floor((layer.shape[1] * (across - box.left)) / box.width);
        found = organisms[row * layer.shape[1] + column] ?? 0;
        continue;
      }
      organisms.forEach((organism, n) => {
        const distance = Math.hypot(toX(x[n]) - across, toY(y[n]) - down);
        if (distance < nearest) [found, nearest] = [organism, distance];
      });
    }
    return found;
  };
}

function render({ model, el }) {
  el.classList.add("thorndike");
  const status = make("div", "status", el);
  const grid = make("div", "panels", el);
  const about = make("div", "about", el);
  const table = make("table", "details", el);

  function draw() {
    const frame = model.get("frame");
    if (!frame.panels) return;
    const { buffer, byteOffset, byteLength } = frame.numbers;
    const numbers = new Float32Array(buffer.slice(byteOffset, byteOffset + byteLength));
    status.textContent = frame.status;
    about.textContent = frame.about;
    if (frame.table) {
      table.replaceChildren();
      frame.table.forEach((cells, n) => {
        const row = make("tr", "", table);
        for (const cell of cells) make(n ? "td" : "th", "", row).textContent = cell;
      });
    }
    // Up to three panels stand beside the main one. For more, it gives up some of its column.
    const others = frame.panels.length - 1;
    const rows = Math.max(Math.min(others, 3), Math.ceil(frame.panels.length / 2), 1);
    grid.style.setProperty("--rows", rows);
    grid.style.setProperty("--main-rows", Math.min(rows, 2 * rows - others));
    while (grid.children.length > frame.panels.length) grid.lastChild.remove();
    while (grid.children.length < frame.panels.length) make("canvas", "", grid).role = "img";
    const em = parseFloat(getComputedStyle(grid).fontSize);
    frame.panels.forEach((panel, n) => {
      const find = drawPanel(grid.children[n], panel, numbers, em);
      grid.children[n].onclick = ({ offsetX, offsetY }) => {
        const organism = find(offsetX, offsetY);
        if (organism) model.send({ picked: organism });
      };
    });
  }

  model.on("change:frame", () => {
    draw();
    model.send({ drawn: true });
  });
  const observer = new ResizeObserver(draw);
  observer.observe(grid);
  return () => observer.disconnect();
}

export default { render };
