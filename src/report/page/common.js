// Elements, numbers, axes and the tooltip. Text only ever enters the page as text nodes, never as markup.

/** `el('a.link', {onclick}, 'text')`. Children that are null or false are left out. */
function el(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split('.');
  const element = document.createElement(tag || 'div');
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

function section(id, title, caption, ...children) {
  return el('section', {id}, el('h2', title), caption && el('p.caption', caption), ...children);
}

function link(text, onclick) {
  return el('button.link', {onclick: event => { event.stopPropagation(); onclick(); }}, text);
}

/** Shows what stands between backticks as code. */
const prose = text => (text ?? '').split('`').map((part, n) => (n % 2 ? el('code', part) : part));

const wholeNumbers = new Intl.NumberFormat('en', {maximumFractionDigits: 0});
const smallNumbers = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});
const count = number => (Math.abs(number) >= 100 ? wholeNumbers : smallNumbers).format(number);
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
const percent = share => (0 < share && share < 0.0005 ? '<0.1%' : `${(100 * share).toFixed(1)}%`);
const sum = (items, value) => items.reduce((total, item) => total + (value(item) ?? 0), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item) ?? 0), 0);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const fileName = path => path.split(/[\\/]/).pop();

/** The list or the object under a key of a map, which starts as `empty`. */
function entry(map, key, empty) {
  if (!map.has(key)) map.set(key, empty);
  return map.get(key);
}

/** A function's name without its return type, namespaces and arguments. */
function shortName(name) {
  const qualified = name.replaceAll('(anonymous namespace)', '').split(/[<(]/)[0].trimEnd();
  return qualified.split(/::| /).pop() || name;
}

/** Round whole or decimal numbers between two values. */
function ticks(from, to, most, leastStep = 0) {
  const rough = Math.max((to - from) / most, leastStep, 1e-9);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const first = Math.ceil(from / step);
  return Array.from({length: Math.max(0, Math.floor(to / step) - first + 1)}, (_, n) => (first + n) * step || 0);
}

/** The colour of a reason, which is the same wherever it appears. */
function reasonKind(reason) {
  if (/^issued?$/.test(reason)) return 'exec';
  if (/^barrier/.test(reason)) return 'barrier';
  if (/wait/.test(reason)) return 'wait';
  return /^(busy|arbiter|alu)/.test(reason) ? 'stall' : 'idle';
}

function bar(share, kind) {
  const fill = el(`span.${kind}`);
  fill.style.width = `${100 * clamp(share, 0, 1)}%`;
  return el('span.bar', fill);
}

const swatch = (kind, text) => el('span.key', el(`i.${kind}`), text);

const tooltip = el('.tooltip', {hidden: true});

/** `describe` gives the lines for a pointer event, or nothing. */
function explainOnHover(element, describe) {
  element.addEventListener('pointerleave', () => { tooltip.hidden = true; });
  element.addEventListener('pointermove', event => {
    const lines = describe(event);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(...lines.map(line => el('', line)));
    const below = event.clientY + 16;
    tooltip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - tooltip.offsetWidth - 24)}px`;
    tooltip.style.top = `${below + tooltip.offsetHeight > innerHeight ? below - 28 - tooltip.offsetHeight : below}px`;
  });
}

/** A scrolling list that holds only the rows in sight, so that its length costs nothing. */
class LongList {
  static ROW_HEIGHT = 20;
  static HELD_ROWS = 70;

  constructor(name, render) {
    this.render = render;
    this.items = [];
    this.rows = el('.rows');
    this.element = el(`.list.${name}`, {onscroll: () => this.follow(), tabIndex: 0}, this.rows);
  }

  show(items) {
    this.items = items;
    this.rows.style.height = `${items.length * LongList.ROW_HEIGHT}px`;
    this.draw();
  }

  firstRow() {
    return Math.max(0, Math.floor(this.element.scrollTop / LongList.ROW_HEIGHT / 10) * 10 - 10);
  }

  follow() {
    if (this.firstRow() !== this.first) this.draw();
  }

  draw() {
    this.first = this.firstRow();
    this.rows.style.paddingTop = `${this.first * LongList.ROW_HEIGHT}px`;
    this.rows.replaceChildren(...this.items.slice(this.first, this.first + LongList.HELD_ROWS).map(this.render));
  }

  /** Scrolls only if the item is out of sight. */
  reveal(item) {
    const top = this.items.indexOf(item) * LongList.ROW_HEIGHT;
    const {scrollTop, clientHeight} = this.element;
    const isHidden = top < scrollTop || top + LongList.ROW_HEIGHT > scrollTop + clientHeight;
    if (top >= 0 && isHidden) this.element.scrollTop = top - clientHeight / 2;
    this.draw();
  }
}

