// What browser.rs does on a page. It uses the page only as a reader can: through its elements.

const one = selector => document.querySelector(selector);
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(element => element.textContent);
const click = (selector, text) => all(selector).find(element => element.textContent.includes(text)).click();
const sections = () => all('section').map(element => element.id).filter(Boolean);
const selectedLine = () =>
  `${one('.pane select').selectedOptions[0].text}:${one('.source .selected .line').textContent}`;
const selection = () => [one('.assembly .selected .address').textContent, selectedLine()];

async function run(steps) {
  const found = await steps().catch(error => errors.push(error.stack));
  document.body.dataset.result = encodeURIComponent(JSON.stringify([errors, found]));
}

async function exploreTheExample() {
  const found = {sections: sections(), atFirst: selection()};
  click('.assembly .selected .link', 'global_load');
  found.loadOfTheWait = selection();
  click('.detail .link', 's_waitcnt');
  found.waitOfTheLoad = selection();
  click('.detail .link', 'gemm.hip');
  found.callSite = selection();
  click('.source .row', 'sync_threads');
  found.ofTheLine = texts('.assembly .marked .address');
  click('.assembly .marked', 's_barrier');
  found.ofTheInstruction = selection();
  click('#findings .link', 'vmcnt');
  found.ofTheFinding = selection();

  click('.flame button', 'load_tile');
  found.flameZoomed = all('.flame button').filter(box => box.style.width === '100%').map(box => box.textContent);
  click('.flame button', 'tile.h:23');
  found.ofTheFlame = selectedLine();
  one('#measure').value = 'blamed';
  one('#measure').dispatchEvent(new Event('change'));
  click('#code .link', 'Next hottest');
  found.mostBlamed = selection()[0];
  found.axes = texts('#loops svg text').slice(-2);

  const span = () => one('#range').textContent.replaceAll(',', '').match(/\d+/g).reduce((from, to) => to - from);
  const [whole, picture] = [span(), one('canvas').toDataURL()];
  const part = () => Math.round(100 * span() / whole) / 100;
  click('#timeline button', 'Zoom in');
  found.zoom = [part()];
  found.zoomRedraws = one('canvas').toDataURL() !== picture;
  for (const deltaY of [-50, -19.3]) {
    one('canvas').dispatchEvent(new WheelEvent('wheel', {ctrlKey: true, deltaY, clientX: 800}));
  }
  found.zoom.push(part());
  click('#timeline button', 'All');
  found.zoom.push(part());

  all('nav button')[1].click();
  found.secondKernel = one('h1').textContent;
  return found;
}

async function read() {
  const refused = new Promise(resolve => addEventListener('securitypolicyviolation', resolve));
  const fetched = fetch('data:,').then(() => ({}), () => refused);
  return {
    sections: sections(),
    names: [one('.signature'), one('.assembly .selected .text'), one('.pane select').selectedOptions[0]]
      .map(element => element.textContent),
    images: all('img').length,
    refused: (await fetched).effectiveDirective,
    text: one('main').textContent,
  };
}

async function compare() {
  const [names, values] = [...one('.comparison table').rows].map(row => [...row.cells].map(cell => cell.textContent));
  const spans = ['before', 'after'].map(name => Number(values[names.indexOf(name)].replaceAll(',', '')));
  const heading = one('h1').textContent;
  all('nav button')[1].click();
  return {heading, spans, kernel: one('h1').textContent};
}
