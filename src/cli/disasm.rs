//! `wavelake disasm`: lists the functions of a file's code objects.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use bytes::Bytes;
use itertools::Itertools;
use regex::Regex;

use super::Status;
use crate::code_object::{self, CodeObject, FunctionSpan};
use crate::discover::InputFile;
use crate::isa;
use crate::model::{Frame, KernelResources, Vaddr};
use crate::query::output::{say, text::printable};
use crate::query::translate_kernel_pattern;

const EXAMPLES: &str = "\
Examples:
  wavelake disasm kernel.hsaco --lines
  wavelake disasm libops.so --target gfx942 --kernel 'gemm*bf16'";

/// What assemblers and linkers put between functions: zero, `s_nop 0` and `s_code_end`.
const PADDING_WORDS: [u32; 3] = [0, 0xbf80_0000, 0xbf9f_0000];

/// Disassemble the GPU code in a code object, an offload bundle, or a host program or library
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file that holds the code
    file: PathBuf,
    /// Only functions whose name or symbol contains this, in any case; * matches any text, ^ the start and $ the end
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::parse)]
    kernel: Option<Pattern>,
    /// Only code for this chip, such as gfx942
    #[arg(long, value_name = "CHIP")]
    target: Option<String>,
    /// Show the source line of each instruction, and the calls that it was inlined through
    #[arg(long)]
    lines: bool,
}

/// Means what `--kernel` means to a query.
#[derive(Clone)]
struct Pattern {
    text: String,
    regex: Regex,
}

impl Pattern {
    fn parse(text: &str) -> Result<Self, regex::Error> {
        let whole_name = translate_kernel_pattern(text, ".*", regex::escape);
        Ok(Self { text: text.to_owned(), regex: Regex::new(&format!("(?is)^{whole_name}$"))? })
    }

    fn matches(&self, symbol: &str) -> bool {
        self.regex.is_match(symbol) || self.regex.is_match(&code_object::demangle(symbol))
    }
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let name = || args.file.display().to_string();
    let file = InputFile::new(&args.file, true).with_context(name)?;
    let bytes = Bytes::from_owner(file.contents().map_err(|problem| anyhow!(problem.message)).with_context(name)?);
    let out = BufWriter::with_capacity(1 << 18, crate::interrupt::Abandonable::new(io::stdout())?);
    let mut listing = Listing { args: &args, out, seen: Seen::default() };
    let mut status = Status::Done;
    for found in code_object::embedded(bytes) {
        match found.and_then(|found| Ok((CodeObject::parse(found.bytes)?, found.offset))) {
            Ok((object, offset)) => listing.object(&object, offset)?,
            Err(error) => {
                listing.report("error", error)?;
                status = Status::Failed;
            }
        }
    }
    listing.out.flush()?;
    if status == Status::Done {
        listing.finish().with_context(name)?;
    }
    Ok(status)
}

struct Listing<'a, W> {
    args: &'a Args,
    out: W,
    seen: Seen,
}

/// What it takes to say why something was not listed.
#[derive(Default)]
struct Seen {
    targets: BTreeSet<String>,
    unknown_targets: BTreeSet<String>,
    any_selected_object: bool,
    any_function: bool,
    any_dwarf: bool,
}

impl<W: Write> Listing<'_, W> {
    fn object(&mut self, object: &CodeObject, offset: Option<u64>) -> io::Result<()> {
        let chip = object.target_name();
        self.seen.targets.insert(chip.to_owned());
        if self.args.target.as_ref().is_some_and(|wanted| !wanted.eq_ignore_ascii_case(chip)) {
            return Ok(());
        }
        let Some(target) = object.target() else {
            self.seen.unknown_targets.insert(chip.to_owned());
            return Ok(());
        };
        self.seen.any_selected_object = true;

        let args = self.args;
        for (position, function) in object.functions().iter().filter(|&span| args.selects(object, span)).enumerate() {
            if position == 0 {
                let gap = if self.seen.any_function { "\n" } else { "" };
                let place = offset.map_or("compressed".to_owned(), |offset| format!("at offset {offset}"));
                writeln!(self.out, "{gap}; {chip} code object, {} bytes, {place}", object.bytes().len())?;
                self.seen.any_function = true;
                self.seen.any_dwarf |= object.has_dwarf();
            }
            self.heading(object, function)?;
            self.instructions(object, target, function)?;
        }
        object.dwarf_error().map_or(Ok(()), |error| self.report("warning", error))
    }

    fn heading(&mut self, object: &CodeObject, function: &FunctionSpan) -> io::Result<()> {
        writeln!(self.out)?;
        let symbol = function.symbol.as_deref().unwrap_or("(no symbol)");
        let name = code_object::demangle(symbol);
        if name != symbol {
            writeln!(self.out, "; {}", printable(&name))?;
        }
        if let Some(resources) = object.resources(function) {
            writeln!(self.out, "; kernel: {}", describe(resources))?;
        }
        writeln!(self.out, "{}:", printable(symbol))
    }

    fn instructions(&mut self, object: &CodeObject, target: isa::Target, function: &FunctionSpan) -> io::Result<()> {
        let (mut code, mut vaddr) = (object.code(function).unwrap_or_default(), function.range.start);
        let (mut text, mut shown) = (Vec::new(), String::new());
        let mut writer = isa::Writer::new(target);
        loop {
            start_line(vaddr, &mut text);
            let Some(size) = writer.write_instruction(code, &mut text) else { return Ok(()) };
            if self.args.lines {
                let source = object.frames(vaddr).iter().map(location).join(" -> ");
                if source != shown {
                    writeln!(self.out, "; {}", if source.is_empty() { "?" } else { &source })?;
                    shown = source;
                }
            }
            text.push(b'\n');
            self.out.write_all(&text)?;
            code = code.get(usize::from(size)..).unwrap_or_default();
            vaddr = vaddr.wrapping_add(size.into());
        }
    }

    fn report(&mut self, severity: &str, message: impl std::fmt::Display) -> io::Result<()> {
        self.out.flush()?;
        say(severity, &format!("{}: {message}", self.args.file.display()));
        Ok(())
    }

    /// Explains what is missing from the listing. An empty one is an error.
    fn finish(mut self) -> anyhow::Result<()> {
        let seen = std::mem::take(&mut self.seen);
        let unknown = format!("wavelake has no disassembler for {}", seen.unknown_targets.iter().join(", "));
        if seen.targets.is_empty() {
            bail!("it holds no AMDGPU code");
        }
        if !seen.unknown_targets.is_empty() {
            if !seen.any_selected_object {
                bail!(unknown);
            }
            self.report("note", format!("some code was left out: {unknown}"))?;
        }
        match (&self.args.target, &self.args.kernel) {
            (Some(wanted), _) if !seen.any_selected_object => {
                bail!("it holds no code for {wanted}, only for {}", seen.targets.iter().join(", "))
            }
            (_, Some(pattern)) if !seen.any_function => bail!("no function matches '{}'", pattern.text),
            _ if !seen.any_function => bail!("its code objects hold no instructions"),
            _ if self.args.lines && !seen.any_dwarf => self.report("note", "no source lines: compile with -g")?,
            _ => {}
        }
        Ok(())
    }
}

impl Args {
    fn selects(&self, object: &CodeObject, function: &FunctionSpan) -> bool {
        match (&self.kernel, &function.symbol) {
            (Some(pattern), Some(symbol)) => pattern.matches(symbol),
            (Some(_), None) => false,
            (None, Some(_)) => true,
            (None, None) => !object.code(function).is_some_and(is_padding),
        }
    }
}

/// As `{vaddr:#10x}` and two spaces, which would take longer than the instruction after it.
fn start_line(vaddr: Vaddr, line: &mut Vec<u8>) {
    const WIDTH: usize = 10;
    let digits = vaddr.max(1).ilog2() as usize / 4 + 1;
    let end = WIDTH.max(2 + digits);
    line.clear();
    line.resize(end + 2, b' ');
    line[end - digits - 2..][..2].copy_from_slice(b"0x");
    for (place, digit) in line[..end].iter_mut().rev().take(digits).enumerate() {
        *digit = b"0123456789abcdef"[(vaddr >> (4 * place) & 15) as usize];
    }
}

fn is_padding(code: &[u8]) -> bool {
    code.as_chunks().0.iter().all(|&word| PADDING_WORDS.contains(&u32::from_le_bytes(word)))
}

fn describe(resources: KernelResources) -> String {
    let amounts = [
        (resources.vgprs, "VGPRs"),
        (resources.agprs, "AGPRs"),
        (resources.sgprs, "SGPRs"),
        (resources.static_lds_bytes, "bytes of LDS"),
        (resources.scratch_bytes, "bytes of scratch"),
        (resources.wave_size, "lanes"),
    ];
    amounts.into_iter().filter_map(|(amount, unit)| Some(format!("{} {unit}", amount?))).join(", ")
}

fn location(frame: &Frame) -> String {
    let file = printable(frame.file.as_deref().unwrap_or("?"));
    frame.line.map_or_else(|| format!("{file}:?"), |line| format!("{file}:{line}"))
}
