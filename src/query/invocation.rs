//! A canned query as a command with options, for the command line and the shell alike.

use clap::builder::PossibleValuesParser;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use itertools::Itertools;

use super::output::OutputArgs;
use super::{Filters, Parameter, ParameterKind, Request, SqlFile};

#[derive(Args)]
struct Common {
    #[command(flatten)]
    filters: Filters,

    /// At most this many rows; 0 gives all, also in a table
    #[arg(long, value_name = "N")]
    limit: Option<u32>,

    /// Print the SQL, to run or change, in place of the answer
    #[arg(long)]
    show_sql: bool,

    #[command(flatten)]
    output: OutputArgs,
}

pub struct Invocation {
    pub request: Request,
    pub show_sql: bool,
    pub output: OutputArgs,
}

impl Invocation {
    /// `prefix` is what a user types before the options.
    pub fn command(query: &SqlFile, prefix: &str) -> Command {
        let header = &query.header;
        let examples = header.examples.iter().map(|options| format!("\n  {prefix} {options}")).join("");
        let examples = format!("Examples:\n  {prefix}{examples}");
        let width = header.columns.iter().map(|column| column.name.len()).max().unwrap_or_default();
        let columns = header.columns.iter().map(|column| format!("  {:width$}  {}\n", column.name, column.description));
        let columns = if width == 0 { String::new() } else { format!("Columns:\n{}\n", columns.format("")) };
        Common::augment_args(Command::new(query.name).args(header.parameters.iter().map(option)))
            .about(header.summary().trim_end_matches('.').to_owned())
            .long_about(header.paragraphs.join("\n\n"))
            .after_long_help(columns + &examples)
            .after_help(examples)
    }

    /// Whether a query's own parameter cannot have this name, since the command line or the shell uses it.
    pub(super) fn reserves(name: &str) -> bool {
        let common = Common::augment_args(Command::new(""));
        ["help", "memory_limit", "cluster", "executor_keys", "code_object", "code_objects", "source_root"]
            .contains(&name)
            || common.get_arguments().any(|option| option.get_id() == name || option.get_long() == Some(name))
    }

    /// The matches are those of [`Self::command`].
    pub fn new(query: &'static SqlFile, matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Common { filters, limit, show_sql, output } = Common::from_arg_matches(matches)?;
        let value = |Parameter { name, kind, .. }: &Parameter| match kind {
            ParameterKind::Flag => Some(matches.get_flag(name).to_string()),
            _ => matches.get_one(name).cloned(),
        };
        let arguments = query.header.parameters.iter().map(|it| Ok((it.name.clone(), it.value(value(it).as_deref())?)));
        let arguments =
            arguments.try_collect().map_err(|error: anyhow::Error| clap::Error::raw(ErrorKind::InvalidValue, error))?;
        let request = Request { query, arguments, filters, limit };
        Ok(Self { request, show_sql, output })
    }
}

fn option(parameter: &Parameter) -> Arg {
    let help = parameter.description.trim_end_matches('.').to_owned();
    let option = Arg::new(&parameter.name).long(parameter.name.replace('_', "-")).help(help);
    let valued = |option: Arg| option.value_name(parameter.name.to_uppercase()).default_values(&parameter.default);
    match &parameter.kind {
        ParameterKind::Flag => option.action(ArgAction::SetTrue),
        ParameterKind::Choice(choices) => valued(option).value_parser(PossibleValuesParser::new(choices)),
        ParameterKind::Text | ParameterKind::Integer | ParameterKind::Number => {
            let parameter = parameter.clone();
            let checked = move |typed: &str| parameter.value(Some(typed)).map(|_| typed.to_owned());
            valued(option).allow_negative_numbers(true).value_parser(checked)
        }
    }
}
