// The flame graph: the kernel on top, then what was inlined into it, and source lines last.

function flameTree(kernel, code) {
  const node = (name, parent, line) => ({name, parent, line, cost: 0, children: new Map(), instructions: []});
  const root = node(kernel.name);
  for (const it of code.instructions.filter(it => code.cost(it) > 0)) {
    const place = line => line && `${fileName(line.file.path)}:${line.number}`;
    const callee = it.home !== code.instructions[0].home && it.home;
    const inlined = it.stack[0]?.name
      ? it.stack.slice(1).map(frame => frame.name)
      : it.stack.slice(0, -1).map(frame => place(frame.line));
    const line = it.stack.at(-1)?.line;
    let at = root;
    for (const name of [callee, ...inlined].filter(Boolean)) at = entry(at.children, name, node(name, at));
    const leaf = place(line) ?? (code.files.length > 0 ? '(no line)' : it.text.split(' ')[0]);
    at = entry(at.children, line ?? leaf, {...node(leaf, at, line), isLeaf: true});
    at.instructions.push(it);
    for (; at; at = at.parent) at.cost += code.cost(it);
  }
  root.cost = kernel[code.measure];
  return root;
}

function flameSection(kernel, code) {
  const ROW_HEIGHT = 24;
  const NARROWEST = 0.002;
  const graph = el('.flame');

  const open = node => {
    if (!node.isLeaf) return draw(node);
    if (!node.line) return code.goTo(code.ranking.find(it => node.instructions.includes(it)));
    code.selectLine(node.line, node.instructions);
    code.element.scrollIntoView();
  };

  const draw = focus => {
    const boxes = [];
    let rows = 0;
    const add = (node, row, left, width) => {
      const label = node.isLeaf ? node.name : shortName(node.name);
      const box = el(node.isLeaf ? 'button.leaf' : 'button', {onclick: () => open(node)}, label);
      Object.assign(box.style, {top: `${row * ROW_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%`});
      box.style.setProperty('--heat', Math.sqrt(width).toFixed(3));
      const cost = `${count(node.cost)} ${MEASURES[code.measure]} · ${code.share(node.cost)}`;
      explainOnHover(box, () => [node.name, cost]);
      boxes.push(box);
      rows = Math.max(rows, row + 1);
    };
    const addChildren = (parent, row, left) => {
      for (const child of [...parent.children.values()].sort((a, b) => b.cost - a.cost)) {
        const width = child.cost / focus.cost;
        if (width < NARROWEST) break;
        add(child, row, left, width);
        addChildren(child, row + 1, left);
        left += width;
      }
    };
    const path = [];
    for (let at = focus; at; at = at.parent) path.unshift(at);
    path.forEach((node, row) => add(node, row, 0, 1));
    addChildren(focus, path.length, 0);
    graph.replaceChildren(...boxes);
    graph.style.height = `${rows * ROW_HEIGHT}px`;
    tooltip.hidden = true;
  };

  code.onmeasure = () => draw(flameTree(kernel, code));
  const caption = code.files.length > 0
    ? 'Inline frames, as wide as their heat above. Select a function to zoom, or a line to see its code.'
    : 'Without source lines there are no inline frames, so this divides the heat above by opcode.';
  return code.element && section('flame', 'Flame graph', caption, graph);
}

