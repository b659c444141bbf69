//! What Tab offers, chosen by where the cursor is.

use std::collections::BTreeMap;

use clap::ValueEnum;
use itertools::Itertools;

use super::words::{self, Kind, Piece};
use super::{commands, is_command};
use crate::query::output::Format;
use crate::query::script::keywords;
use crate::query::{Filters, Invocation, ParameterKind, Session, SqlFile, every_query, query_named, views};
use crate::tables;

pub(super) struct Vocabulary {
    /// The columns of each table and view, and of each canned query under its name and `(`.
    sources: BTreeMap<String, Vec<String>>,
    functions: Vec<String>,
}

impl Vocabulary {
    pub fn of(session: &Session) -> Self {
        let declared = |file: &SqlFile| file.header.columns.iter().map(|column| column.name.clone()).collect();
        let tables =
            tables::ALL.iter().map(|it| (it.name.into(), it.columns.iter().map(|it| it.name.into()).collect()));
        let views = views().iter().map(|view| (view.name.to_owned(), declared(view)));
        let queries = every_query().map(|query| (format!("{}(", query.name), declared(query)));
        let sources = tables.chain(views).chain(queries).chain(session.own_tables()).collect();
        Self { sources, functions: session.functions().iter().map(|name| format!("{name}(")).collect() }
    }

    /// Where the word at the cursor starts, and what it can become. `None` asks for the names of files.
    pub fn complete(&self, line: &str, cursor: usize) -> Option<(usize, Vec<String>)> {
        let before = &line[..cursor];
        let in_command = is_command(before);
        let is_part = |it: char| if in_command { !it.is_whitespace() } else { it.is_ascii_alphanumeric() || it == '_' };
        let start = before.trim_end_matches(is_part).len();
        let typed = &before[start..];
        let tiers = match in_command {
            true => vec![self.for_command(&before[..start].split_whitespace().collect_vec())?],
            false => self.for_sql(line, start, typed),
        };
        let lower = typed.to_lowercase();
        let fitting = |tier: Vec<String>| tier.into_iter().filter(|it| it.to_lowercase().starts_with(&lower));
        let mut tiers = tiers.into_iter().map(|tier| fitting(tier).sorted().dedup().collect_vec());
        Some((start, tiers.find(|tier| !tier.is_empty()).unwrap_or_default()))
    }

    fn for_command(&self, earlier: &[&str]) -> Option<Vec<String>> {
        Some(match earlier {
            [] => commands::names().map(|name| format!(".{name}")).collect(),
            [".read" | ".output", ..] | [.., "-o" | "--output"] => return None,
            [".help"] => commands::names().map(Into::into).collect(),
            [".describe"] => self.sources.keys().map(|name| name.replace('(', "()")).collect(),
            [".format"] => Format::value_variants().iter().map(ToString::to_string).collect(),
            [".timer"] => vec!["on".into(), "off".into()],
            [name, ..] => {
                let query = query_named(name.trim_start_matches('.'));
                query.zip(earlier.last()).map(|(query, last)| options(query, last)).unwrap_or_default()
            }
        })
    }

    /// Lists of candidates, of which the first with a match is offered.
    fn for_sql(&self, line: &str, start: usize, typed: &str) -> Vec<Vec<String>> {
        let pieces = words::pieces(line).collect_vec();
        if pieces.iter().any(|it| it.kind == Kind::Comment && it.start < start && start < it.end()) {
            return Vec::new();
        }
        let pieces = pieces.into_iter().filter(|piece| piece.kind != Kind::Comment).collect_vec();
        let earlier = &pieces[..pieces.partition_point(|piece| piece.start < start)];
        if let Some(arguments) = arguments(earlier) {
            return vec![arguments];
        }
        let sources = self.sources.keys().cloned().collect_vec();
        let is_upper = typed.starts_with(|first: char| first.is_ascii_uppercase());
        let keywords = keywords().map(|it| if is_upper { it.to_uppercase() } else { it.to_owned() }).collect_vec();
        let named = self.named_sources(&pieces);
        let own_columns = named.iter().flat_map(|(_, columns)| columns.iter().cloned());
        let every_column = self.sources.values().flatten().cloned().collect_vec();
        match earlier {
            [] | [.., Piece { text: ";", .. }] => vec![keywords],
            [.., last] if last.kind == Kind::Text && last.end() > start => Vec::new(),
            [.., last] if introduces_source(last) => vec![sources],
            [.., alias, Piece { text: ".", .. }] => {
                let aliased = named.iter().filter(|(names, _)| names.iter().any(|name| alias.is(name)));
                vec![aliased.flat_map(|(_, columns)| columns.iter().cloned()).collect(), every_column]
            }
            _ if typed.is_empty() => vec![own_columns.collect()],
            _ => vec![own_columns.chain(keywords).collect(), [every_column, self.functions.clone()].concat(), sources],
        }
    }

    /// Each source that the statement reads: the names that it may go by there, and its columns.
    fn named_sources<'a>(&'a self, pieces: &[Piece<'a>]) -> Vec<(Vec<&'a str>, &'a [String])> {
        let source = |at: usize| {
            let (name, rest) = pieces[at + 1..].split_first()?;
            let is_call = rest.first().is_some_and(|next| next.is("("));
            let columns = self.sources.get(&(name.text.to_lowercase() + if is_call { "(" } else { "" }))?;
            let mut after_call = rest.iter().skip_while(|piece| is_call && !piece.is(")"));
            let alias = after_call.find(|piece| !piece.is(")") && !piece.is("as"));
            Some((alias.into_iter().chain([name]).map(|piece| piece.text).collect(), columns.as_slice()))
        };
        pieces.iter().positions(introduces_source).filter_map(source).collect()
    }
}

fn introduces_source(piece: &Piece) -> bool {
    piece.is("from") || piece.is("join") || piece.is("describe")
}

/// Inside the brackets of a canned query: its parameters, or the choices of one.
fn arguments(earlier: &[Piece]) -> Option<Vec<String>> {
    let open = earlier.iter().rposition(|piece| piece.is("(") || piece.is(")")).filter(|&at| earlier[at].is("("))?;
    let parameters = &query_named(&earlier[..open].last()?.text.to_lowercase())?.header.parameters;
    let (name, quotes) = match earlier {
        [.., name, Piece { text: "=>", .. }] => (name, "'"),
        [.., name, Piece { text: "=>", .. }, Piece { kind: Kind::Text, .. }] => (name, ""),
        _ => {
            let names = parameters.iter().map(|parameter| parameter.name.as_str()).chain(Filters::NAMES);
            return Some(names.map(|name| format!("{name} => ")).collect());
        }
    };
    Some(match parameters.iter().find(|parameter| name.is(&parameter.name)).map(|parameter| &parameter.kind) {
        Some(ParameterKind::Choice(choices)) => choices.iter().map(|choice| format!("{quotes}{choice}'")).collect(),
        _ => Vec::new(),
    })
}

/// The values of the option that was typed last, or else the options.
fn options(query: &SqlFile, last: &str) -> Vec<String> {
    let command = Invocation::command(query, "");
    let spelled = |option: &clap::Arg| option.get_long().map(|long| format!("--{long}"));
    match command.get_arguments().find(|it| spelled(it).as_deref() == Some(last) && it.get_action().takes_values()) {
        Some(option) => option.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect(),
        None => command.get_arguments().filter_map(spelled).collect(),
    }
}
