//! Times every case under `criterion`, then prints the best sample of each as one table.

use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use striate_expression_benches::{CONTENDERS, Case, VALUES};

fn main() {
    let brief =
        Criterion::default().warm_up_time(Duration::from_millis(20)).measurement_time(Duration::from_millis(80));
    let mut criterion = brief.sample_size(20).nresamples(1001).configure_from_args();
    let rows: Vec<_> = Case::all().map(|case| (case.name(), measure(&mut criterion, case))).collect();

    println!("\nNanoseconds a value. arrow-rs filters first or last, whichever is faster.\n");
    println!(
        "| case | fused | ad hoc | arrow-rs | interpreter | fused gains | ad hoc gains |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut gains = [Vec::new(), Vec::new()];
    for (name, [fused, ad_hoc, first, last, interpreter]) in
        rows.into_iter().filter(|(_, times)| times.iter().all(|time| time.is_finite()))
    {
        let arrow = first.min(last);
        let times = [fused, ad_hoc, arrow, interpreter].map(|time| format!("{time:6.3}")).join(" | ");
        println!("| {name:21} | {times} | {:5.2}x | {:5.2}x |", arrow / fused, arrow / ad_hoc);
        gains[0].push(arrow / fused);
        gains[1].push(arrow / ad_hoc);
    }
    println!();
    for (name, gains) in ["Fused loops", "The kernel's loops"].into_iter().zip(gains) {
        let mean = (gains.iter().map(|gain| gain.ln()).sum::<f64>() / gains.len() as f64).exp();
        let least = gains.into_iter().fold(f64::INFINITY, f64::min);
        println!("{name} are {mean:.2}x as fast as arrow-rs in geometric mean, and at least {least:.2}x.");
    }
}

/// The nanoseconds a value of each contender's best sample, or infinity if a filter left it out.
fn measure(criterion: &mut Criterion, case: Case) -> [f64; 5] {
    let (mut group, mut best) = (criterion.benchmark_group(case.name()), [f64::INFINITY; 5]);
    group.throughput(Throughput::Elements(*VALUES as u64)).sampling_mode(SamplingMode::Flat);
    for ((name, mut run), best) in CONTENDERS.into_iter().zip(case.contenders()).zip(&mut best) {
        let mut sample = |runs: u64| {
            let start = Instant::now();
            (0..runs).for_each(|_| run());
            let time = start.elapsed();
            *best = best.min(time.as_secs_f64() * 1e9 / (runs as f64 * *VALUES as f64));
            time
        };
        group.bench_function(name, |bencher| bencher.iter_custom(&mut sample));
    }
    best
}
