//! `wavelake completions` and `wavelake man`, from the same definitions as the help.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Command;
use clap_mangen::Man;

use super::Status;
use crate::query::did_you_mean;
use crate::query::output::{Destination, Output, OutputArgs};

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  wavelake completions bash > ~/.local/share/bash-completion/completions/wavelake
  wavelake completions fish > ~/.config/fish/completions/wavelake.fish";

const MAN_EXAMPLES: &str = "\
Examples:
  wavelake man hotspots | man -l -
  wavelake man -o ~/.local/share/man/man1";

/// Print the script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = COMPLETIONS_EXAMPLES)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

/// Print a man page, or write all of them to a folder
#[derive(clap::Args)]
#[command(after_help = MAN_EXAMPLES)]
pub struct ManArgs {
    /// The command whose page to print [default: the page that lists them]
    command: Option<String>,

    /// Write every page into this folder
    #[arg(short, long, value_name = "DIR", conflicts_with = "command")]
    output: Option<PathBuf>,
}

pub fn completions(args: CompletionsArgs, mut program: Command) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "wavelake", &mut script);
    print(script)
}

pub fn man(args: ManArgs, program: Command) -> Result<Status> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    if let Some(folder) = args.output {
        Destination::create_folder(&folder)?;
        program.get_subcommands().chain([&program]).try_for_each(|command| write_page(command, &folder))?;
        return Ok(Status::Done);
    }
    let subject = match &args.command {
        None => &program,
        Some(name) => program.find_subcommand(name).with_context(|| {
            format!("`{name}` is no command{}", did_you_mean(name, program.get_subcommands().map(Command::get_name)))
        })?,
    };
    let mut page = Vec::new();
    Man::new(subject.clone()).render(&mut page)?;
    print(page)
}

fn write_page(command: &Command, folder: &Path) -> Result<()> {
    let page = Man::new(command.clone());
    let mut file = Destination::open(Some(&folder.join(page.get_filename())))?;
    page.render(&mut file)?;
    file.finish()
}

fn print(text: Vec<u8>) -> Result<Status> {
    let mut output = Output::open(&OutputArgs::default())?;
    output.write_text(&String::from_utf8(text)?)?;
    output.finish().map(|()| Status::Done)
}
