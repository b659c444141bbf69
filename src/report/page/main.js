// Puts the page together, and shows one view at a time: a kernel, or the comparison.

const data = JSON.parse(document.getElementById('data').textContent);
const view = el('');
let timeline;

function showKernel(kernel) {
  const code = new CodeView(kernel);
  timeline = new Timeline();
  view.replaceChildren(el('',
    kernelHeading(kernel),
    el('.overview', findingsSection(kernel, code), stallsSection(kernel)),
    code.element,
    flameSection(kernel, code),
    loopsSection(kernel, code),
    timelineSection(kernel, timeline)));
  if (code.element) code.start();
  if (kernel.timelines.length > 0) timeline.start();
}

function showComparison() {
  timeline = null;
  view.replaceChildren(comparisonView(data.comparison));
}

/** A button that shows one view, which `#name` also opens. */
function viewButton(name, show, ...label) {
  const onclick = () => {
    history.replaceState(null, '', `#${name}`);
    buttons.forEach(other => { other.ariaPressed = other === button; });
    show();
    scrollTo(0, 0);
  };
  const button = el('button', {name, onclick}, label);
  return button;
}

function kernelButton(kernel) {
  const measure = kernel.cycles ? 'cycles' : 'samples';
  const name = shortName(kernel.name);
  const hasTwin = data.kernels.some(other => other !== kernel && shortName(other.name) === name);
  return viewButton(kernel.variant, () => showKernel(kernel),
    el('b', {title: kernel.name}, name),
    hasTwin && el('small', kernel.variant),
    el('small', `${count(kernel[measure])} ${measure}`),
    bar(kernel[measure] / largest(data.kernels, it => it[measure]), 'accent'));
}

const buttons = data.kernels.map(kernelButton);
if (data.comparison) {
  const label = [el('b', 'Comparison'), el('small', `with ${data.comparison.baseline}`)];
  buttons.unshift(viewButton('comparison', showComparison, label));
}
document.title = `${data.title} · wavelake report`;
document.body.append(
  el('nav',
    el('.brand', el('small', `wavelake ${data.version}`), el('b', data.title),
      data.filters && el('code', data.filters)),
    buttons,
    data.left_out > 0 && el('p.caption', `This leaves out ${plural(data.left_out, 'cheaper kernel')}.`)),
  el('main',
    data.warning && el('p.warning', prose(data.warning)),
    view,
    data.tables.map(table => tableSection(table))),
  tooltip);
(buttons.find(button => `#${button.name}` === location.hash) ?? buttons[0]).click();

const redraw = () => timeline?.trace && timeline.draw();
addEventListener('resize', redraw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
