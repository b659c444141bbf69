// Sections that are plain tables, and the comparison with a baseline, which is made of them.

function tableSection({title, columns, rows, left_out}, caption = '') {
  const shown = columns.map((column, at) => ({...column, at})).filter(({at}) => rows.some(row => row[at] != null));
  const tag = (name, column) => name + (column.is_number ? '.number' : '.words');
  const heading = column => el(tag('th', column), {title: column.description ?? ''},
    column.name,
    column.unit && column.unit !== 'count' && !column.name.includes(column.unit) && el('small', column.unit));
  const kernelAt = columns.findIndex(column => column.name === 'kernel');
  const kernels = [...new Set(rows.map(row => row[kernelAt]))].filter(Boolean);
  const shortNamesDiffer = new Set(kernels.map(shortName)).size === kernels.length;
  const cell = (column, text) => (column.name === 'kernel' && text && shortNamesDiffer
    ? el('td.words', {title: text}, el('', shortName(text)))
    : el(tag('td', column), el('', text)));
  return rows.length > 0 && section('', title, left_out > 0 && `This leaves out ${plural(left_out, 'row')}. ${caption}`,
    el('.scrolling', el('table',
      el('tr', shown.map(heading)),
      rows.map(row => el('tr', shown.map(column => cell(column, row[column.at])))))));
}

function comparisonView({baseline, summary, warnings, tables}) {
  return el('.comparison',
    el('h1', 'Comparison'),
    el('p.caption', `Before is ${baseline}, and after is what the rest of this page shows.`),
    el('p.verdict', summary),
    warnings.map(warning => el('p.warning', prose(warning))),
    tables.map(table => tableSection(table, 'Rankings start with the largest differences.')));
}

