//! Where an export's files go.

use std::path::{Path, PathBuf, is_separator};

use anyhow::{Context, Result, ensure};

use crate::code_object::base_name;
use crate::query::output::Destination;

#[derive(Debug, clap::Args)]
pub struct Files {
    /// The one file to write, - for stdout, or a folder that exists or ends in / [default: the current folder]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,

    /// Replace files that are in the folder already
    #[arg(long)]
    pub force: bool,
}

/// A file that is yet to be written, or `-`.
pub(super) struct Place(PathBuf);

impl Files {
    /// A place for each default name. It fails before anything is written.
    pub(super) fn places(&self, names: &[String]) -> Result<Vec<Place>> {
        let path = self.output.as_deref().unwrap_or(Path::new("."));
        if path == Path::new("-") || !(path.is_dir() || path.to_string_lossy().ends_with(is_separator)) {
            let count = names.len();
            ensure!(count == 1, "this makes {count} files: give -o FOLDER/, or choose with --capture and --dispatch");
            return Ok(vec![Place(path.to_owned())]);
        }
        Destination::create_folder(path)?;
        // The profiler's own files have these names.
        let place = |name| {
            let file = path.join(name);
            Destination::check(&file)?;
            ensure!(self.force || file.symlink_metadata().is_err(), "{} exists; --force replaces it", file.display());
            Ok(Place(file))
        };
        names.iter().map(place).collect()
    }

    /// For a format that makes one file.
    pub(super) fn write_one(&self, name: &str, fill: impl FnOnce(&mut Destination) -> Result<()>) -> Result<()> {
        self.places(&[name.to_owned()])?.pop().context("there is no place for the file")?.write(fill)
    }
}

impl Place {
    /// A file appears only if `fill` succeeds.
    pub fn write(&self, fill: impl FnOnce(&mut Destination) -> Result<()>) -> Result<()> {
        let mut destination = Destination::open(Some(&self.0))?;
        fill(&mut destination)?;
        destination.finish_aloud()
    }
}

/// A kernel's name without its namespaces and arguments, in characters that are safe in any file name.
pub(super) fn short_name(kernel: &str) -> String {
    const LONGEST: usize = 100;
    let own = Some(base_name(kernel)).filter(|own| !own.is_empty()).unwrap_or("kernel".to_owned());
    own.chars().take(LONGEST).map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}
