//! `wavelake export --to folded`

use itertools::Itertools;
use wavelake::model::SampleMethod;

use crate::query::fixture::{Fixture, Recording, gemm};
use crate::query::samples::add_samples;
use crate::support::Scratch;

#[test]
fn stacks_count_cycles_or_samples() {
    let recording = Recording { kernel: "a;b\n", ..gemm() };
    let fixture = Fixture::new([recording.clone()]);
    assert!(fixture.ask("export --to folded --by samples -o -").exits_with(1).stderr.contains("needs PC samples"));
    add_samples(&fixture, &Recording { name: "sampled", ..recording }, SampleMethod::HostTrap);
    let stacks = |options: &str| {
        let text = fixture.ask(&format!("export --to folded -o -{options}")).succeeds().stdout;
        text.lines().map(|line| line.strip_prefix(r"a:b\u000a").unwrap().to_owned()).collect_vec()
    };
    let inlined = ";/src/gemm.hip:3;/inc/math.h:7;/inc/math.h:7";
    let cycles = [" 1000", ";(unknown address) 500", ";/src/gemm.hip:2 5000", ";/src/gemm.hip:3 1500"];
    assert_eq!(stacks(""), [&cycles[..], &[&format!("{inlined} 2000")]].concat());
    let samples = [";(unknown address) 5", ";/src/gemm.hip:2 20", ";/src/gemm.hip:3 15", &format!("{inlined} 60")];
    assert_eq!(stacks(" --by samples"), samples);
}

#[test]
fn a_kernel_with_a_call_adds_up_to_its_total() {
    let scratch = Scratch::with_example();
    scratch.ingest().succeeds();
    let text = scratch.run(&["export", "ds", "--to", "folded", "--kernel", "gelu", "-o", "-"]).succeeds().stdout;
    assert!(
        text.contains("bias_gelu(float*, float, int, int);gelu(float);sigmoid(float);/kernels/elementwise.hip:11 ")
    );
    let total: i64 = text.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<i64>().unwrap()).sum();
    assert_eq!(total, scratch.number("select sum(duration + idle) from executions where dispatch_id = 3"));
}
