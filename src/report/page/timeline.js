// One trace over time: its occupancy, its streamed counters and its waves, on one axis that zooms.

const STATES = {exec: 'executing', stall: 'stalled', wait: 'waiting', idle: 'idle'};
const BUSY_STATES = ['exec', 'stall', 'wait'];

/** For executing, stalled and waiting: the fiftieths of each bin. */
function decodeStates({states, begin, end}, step) {
  const [ZERO, UPPER_A, LOWER_A] = [...'0Aa'].map(letter => letter.charCodeAt(0));
  const shares = BUSY_STATES.map(() => new Uint8Array(states ? Math.ceil((end - begin) / step) : 0));
  for (let at = 0, bin = 0; at < states.length; at += 3) {
    let repeats = 0;
    while (states.charCodeAt(at) < UPPER_A) repeats = 10 * repeats + states.charCodeAt(at++) - ZERO;
    for (const until = bin + (repeats || 1); bin < until; bin++) {
      for (let state = 0; state < 3; state++) {
        const code = states.charCodeAt(at + state);
        shares[state][bin] = code >= LOWER_A ? code - LOWER_A : code - UPPER_A + 26;
      }
    }
  }
  return shares;
}

/** The mean of the values between two positions, which count bins and need not be whole. */
function meanOver(values, from, to) {
  let total = 0;
  for (let bin = Math.max(0, Math.floor(from)); bin < Math.min(to, values.length); bin++) {
    total += values[bin] * (Math.min(to, bin + 1) - Math.max(from, bin));
  }
  return total / (to - from);
}

class Timeline {
  static LEFT = 112;
  static AXIS = 40;
  static CURVE = 72;
  static NARROWEST = 32;

  constructor() {
    this.canvas = el('canvas', {role: 'img', ariaLabel: 'Occupancy, counters and waves over time'});
    this.canvas.addEventListener('wheel', event => this.wheel(event), {passive: false});
    this.canvas.onpointerdown = event => this.canvas.setPointerCapture(event.pointerId);
    this.canvas.onpointermove = event => event.buttons === 1 && this.pan(-event.movementX);
    this.canvas.ondblclick = event => this.zoom(0.25, this.timeAt(event));
    explainOnHover(this.canvas, event => event.buttons === 0 && this.describe(event) || null);
    this.range = el('span.caption', {id: 'range'});
  }

  show(trace) {
    this.trace = trace;
    const rows = new Map();
    for (const wave of [...trace.waves].sort((a, b) => a.simd - b.simd || a.slot - b.slot)) {
      entry(rows, `SIMD ${wave.simd} slot ${wave.slot}`, []).push({...wave, shares: decodeStates(wave, trace.step)});
    }
    this.rows = [...rows];
    this.rowHeight = clamp(Math.floor(480 / rows.size), 14, 28);
    this.wavesTop = Timeline.AXIS + trace.curves.length * Timeline.CURVE + 12;
    this.look(trace.begin, trace.end - trace.begin);
  }

  look(from, length) {
    const {begin, end} = this.trace;
    this.length = Math.min(end - begin, length);
    this.from = clamp(from, begin, end - this.length);
    this.range.textContent = `Cycles ${count(Math.round(this.from))} to ${count(Math.round(this.from + this.length))}`;
    this.draw();
  }

  zoom(factor, around = this.from + this.length / 2) {
    const length = Math.max(Timeline.NARROWEST, this.length * factor);
    this.look(around - (around - this.from) * length / this.length, length);
  }

  pan(pixels) {
    this.look(this.from + pixels * this.cyclesPerPixel, this.length);
  }

  /** A plain wheel is left to scroll the page. */
  wheel(event) {
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(clamp(event.deltaY / 100, -0.5, 0.5)), this.timeAt(event));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
    else return;
    event.preventDefault();
  }

  timeAt(event) {
    return this.from + (event.clientX - this.canvas.getBoundingClientRect().left - Timeline.LEFT) * this.cyclesPerPixel;
  }

  x(time) {
    return Timeline.LEFT + (time - this.from) / this.cyclesPerPixel;
  }

  draw() {
    const height = this.wavesTop + this.rows.length * this.rowHeight;
    this.canvas.style.height = `${height}px`;
    this.width = Math.max(this.canvas.clientWidth, 2 * Timeline.LEFT);
    this.cyclesPerPixel = this.length / (this.width - Timeline.LEFT);
    Object.assign(this.canvas, {width: this.width * devicePixelRatio, height: height * devicePixelRatio});
    const style = getComputedStyle(this.canvas);
    const colours = ['muted', 'rule', 'accent', ...Object.keys(STATES)];
    this.colours = Object.fromEntries(colours.map(name => [name, style.getPropertyValue(`--${name}`)]));
    this.pen = this.canvas.getContext('2d');
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${style.fontFamily}`;
    this.drawAxis(height);
    this.trace.curves.forEach((curve, n) => this.drawCurve(curve, Timeline.AXIS + n * Timeline.CURVE));
    this.rows.forEach(([name, waves], n) => {
      const top = this.wavesTop + n * this.rowHeight;
      this.label(name, Timeline.LEFT - 10, top + this.rowHeight / 2 + 3, 'right');
      waves.forEach(wave => this.drawWave(wave, top));
    });
  }

  fill(colour, x, y, width, height) {
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(x, y, width, height);
  }

  label(text, x, y, textAlign) {
    Object.assign(this.pen, {fillStyle: this.colours.muted, textAlign});
    this.pen.fillText(text, x, y);
  }

  drawAxis(height) {
    this.label('time (cycles)', Timeline.LEFT - 10, 22, 'right');
    for (const time of ticks(this.from, this.from + this.length, this.width / 130, 1)) {
      this.fill('rule', Math.round(this.x(time)), 12, 1, height);
      const fits = this.x(time) + 5 + this.pen.measureText(count(time)).width <= this.width;
      if (fits) this.label(count(time), this.x(time) + 5, 22, 'left');
    }
  }

  drawCurve({name, unit, values}, top) {
    const [room, base] = [Timeline.CURVE - 26, top + Timeline.CURVE - 8];
    const highest = largest(values, value => value) || 1;
    const bin = x => (this.from + (x - Timeline.LEFT) * this.cyclesPerPixel - this.trace.begin) / this.trace.curve_step;
    this.pen.globalAlpha = 0.5;
    for (let x = Timeline.LEFT; x < this.width; x++) {
      this.fill('accent', x, base, 1, -room * meanOver(values, bin(x), bin(x + 1)) / highest);
    }
    this.pen.globalAlpha = 1;
    this.fill('rule', Timeline.LEFT, base, this.width, 1);
    this.label(`${name} (${unit})`, Timeline.LEFT + 5, top + 12, 'left');
    this.label(count(highest), Timeline.LEFT - 10, base - room + 8, 'right');
    this.label('0', Timeline.LEFT - 10, base, 'right');
  }

  /** The shares of executing, stalled and waiting over a stretch of time. */
  statesOver(wave, from, to) {
    const [first, last] = [Math.max(from, wave.begin), Math.min(to, wave.end)]
      .map(it => (it - wave.begin) / this.trace.step);
    return wave.shares.map(bins => (first < last ? meanOver(bins, first, last) / 50 : 0));
  }

  /** Each column of pixels is divided as the wave's time in it was. */
  drawWave(wave, top) {
    if (wave.end <= this.from || wave.begin >= this.from + this.length) return;
    const height = this.rowHeight - 3;
    const left = Math.max(Timeline.LEFT, Math.floor(this.x(wave.begin)));
    const right = clamp(Math.floor(this.x(wave.end)), left + 1, this.width);
    this.fill(wave.states ? 'idle' : 'accent', left, top, right - left, height);
    const columns = Array.from({length: wave.states ? right - left : 0}, (_, n) => {
      const time = this.from + (left + n - Timeline.LEFT) * this.cyclesPerPixel;
      return {y: top + height, shares: this.statesOver(wave, time, time + this.cyclesPerPixel)};
    });
    // One state at a time, since a change of colour costs more than a rectangle.
    BUSY_STATES.forEach((name, state) => {
      this.pen.fillStyle = this.colours[name];
      columns.forEach((column, n) => {
        const part = column.shares[state] * height;
        if (part > 0) this.pen.fillRect(left + n, column.y -= part, 1, part);
      });
    });
    if (right - left > 6 && this.x(wave.begin) > Timeline.LEFT) this.pen.clearRect(left - 1, top, 2, height);
  }

  describe(event) {
    const time = this.timeAt(event);
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    if (time < this.from) return null;
    const curve = this.trace.curves[Math.floor((y - Timeline.AXIS) / Timeline.CURVE)];
    const value = curve?.values[Math.floor((time - this.trace.begin) / this.trace.curve_step)];
    if (value != null) return [curve.name, `${count(value)} ${curve.unit} at cycle ${count(Math.round(time))}`];
    const waves = this.rows[Math.floor((y - this.wavesTop) / this.rowHeight)]?.[1];
    const wave = waves?.find(it => it.begin <= time && time < it.end);
    if (!wave) return null;
    const shares = wave.states ? this.statesOver(wave, time, time + this.cyclesPerPixel) : [];
    const states = shares.map((share, n) => `${Math.round(100 * share)}% ${Object.values(STATES)[n]}`).join(', ');
    return [
      `Wave ${wave.id}: ${plural(wave.end - wave.begin, 'cycle')}, from ${count(wave.begin)}`,
      states && `At cycle ${count(Math.round(time))}: ${states}`,
    ];
  }
}

/** Says what the timeline of a trace leaves out. */
function timelineSummary(kernel, trace) {
  const waves = trace.waves.length < trace.traced_waves
    ? `The first ${count(trace.waves.length)} of ${plural(trace.traced_waves, 'wave')}`
    : plural(trace.traced_waves, 'wave');
  return [
    `${waves} of the traced compute unit${trace.traced_cu == null ? '' : ` ${trace.traced_cu}`}.`,
    trace.step > 1 && `Their states are summarised over each ${plural(trace.step, 'cycle')}, to the nearest 2%.`,
    !trace.step && trace.waves.length > 0 && 'The dataset does not hold their states.',
    trace.curves.length > 0 && `Curves are means over each ${plural(trace.curve_step, 'cycle')}.`,
    kernel.traces > kernel.timelines.length &&
      `The page holds the ${kernel.timelines.length} busiest of ${plural(kernel.traces, 'trace')}.`,
  ].filter(Boolean).join(' ');
}

function timelineSection(kernel, timeline) {
  const summary = el('p.caption', {id: 'summarised'});
  const name = trace => [
    kernel.captures > 1 && trace.capture,
    trace.dispatch_id != null && `dispatch ${trace.dispatch_id}`,
    trace.shader_engine != null ? `shader engine ${trace.shader_engine}` : `trace ${trace.trace_id}`,
  ].filter(Boolean).join(', ');
  const choice = el('select', {ariaLabel: 'Trace'},
    kernel.timelines.map((it, value) => el('option', {value}, name(it))));
  const legend = el('span.legend', Object.entries(STATES).map(([state, text]) => swatch(state, text)));
  timeline.start = choice.onchange = () => {
    const trace = kernel.timelines[choice.value];
    summary.textContent = timelineSummary(kernel, trace);
    legend.hidden = !trace.step;
    timeline.show(trace);
  };
  const button = (text, factor) => el('button', {onclick: () => timeline.zoom(factor)}, text);
  const caption = 'Drag to pan. Double-click, pinch, or hold Ctrl and scroll to zoom.';
  return kernel.timelines.length > 0 && section('timeline', 'Timeline', caption,
    el('.tools', choice, button('Zoom in', 0.5), button('Zoom out', 2), button('All', 1e18), timeline.range, legend),
    el('.card.chart', timeline.canvas), summary);
}

