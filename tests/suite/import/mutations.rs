//! Seeded damage, and reading a file of records to its end.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use wavelake::import::InputFile;
use wavelake::model::{CounterValue, Diagnostic, DiagnosticKind, Run, Sample, SampleBatch, Site};

use crate::support::Scratch;

/// Cuts the bytes, or changes a few, often to one that means something in JSON.
pub fn damage(bytes: &[u8], seed: u64) -> Vec<u8> {
    let (mut random, mut bytes) = (ChaCha8Rng::seed_from_u64(seed), bytes.to_vec());
    if seed.is_multiple_of(4) {
        bytes.truncate(random.random_range(0..bytes.len()));
        return bytes;
    }
    for _ in 0..random.random_range(1..5) {
        let position = random.random_range(0..bytes.len());
        bytes[position] =
            if random.random() { *b"[]{}\",:-\\099 e".choose(&mut random).unwrap() } else { random.random() };
    }
    bytes
}

pub fn input(scratch: &Scratch, name: &str, bytes: impl AsRef<[u8]>) -> InputFile {
    scratch.write(name, bytes);
    InputFile::new(&scratch.path(name), true).unwrap()
}

type Findings = anyhow::Result<Vec<Diagnostic>>;
type Sink<'a, T> = &'a mut dyn FnMut(&T) -> anyhow::Result<()>;
type CounterSink<'a> = &'a mut dyn FnMut(CounterValue) -> anyhow::Result<()>;

/// The functions that each reader of records has.
pub struct Reader {
    pub runs: fn(&InputFile) -> Result<Vec<Run>, Diagnostic>,
    pub samples: fn(&InputFile, Option<&str>, Sink<SampleBatch>) -> Findings,
    pub counters: fn(&InputFile, Option<&str>, CounterSink) -> Findings,
}

#[derive(Debug, PartialEq)]
pub struct Records {
    pub run: Run,
    /// With the site's position left at 0.
    pub samples: Vec<(Site, Sample)>,
    pub counters: Vec<String>,
}

impl Records {
    pub fn findings(&self) -> Vec<(DiagnosticKind, Option<i64>)> {
        self.run.diagnostics.iter().map(|finding| (finding.kind, finding.count)).collect()
    }
}

impl Reader {
    pub fn read(&self, file: &InputFile) -> Result<Vec<Records>, Diagnostic> {
        let read = |mut run: Run| {
            let (mut samples, mut counters) = (Vec::new(), Vec::new());
            let of_samples = (self.samples)(file, run.process.as_deref(), &mut |batch| {
                let sited =
                    |&sample: &Sample| (batch.sites[sample.site as usize].clone(), Sample { site: 0, ..sample });
                samples.extend(batch.samples.iter().map(sited));
                Ok(())
            });
            let of_counters = (self.counters)(file, run.process.as_deref(), &mut |counter| {
                counters.push(format!("{} {} {}", counter.dispatch_id.unwrap_or(0), counter.name, counter.value));
                Ok(())
            });
            run.diagnostics.extend(of_samples.unwrap().into_iter().chain(of_counters.unwrap()));
            Records { run, samples, counters }
        };
        Ok((self.runs)(file)?.into_iter().map(read).collect())
    }

    #[track_caller]
    pub fn only(&self, bytes: impl AsRef<[u8]>) -> Records {
        let [records] = self.read(&input(&Scratch::empty(), "in/1_results", bytes)).unwrap().try_into().unwrap();
        records
    }
}
